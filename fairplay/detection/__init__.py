"""Frames in, flags out. Nothing here touches a database, a clock or the network."""
