"""The scan: rate, detect and publish. Also its schedule, and the alerts that follow it.

It may call everything below it, and alone makes flags and notices.
"""
