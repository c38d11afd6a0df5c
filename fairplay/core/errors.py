"""This module defines the errors whose message is written for the person running Fairplay."""


class FairplayError(Exception):
    """A failure with a known cause. The command line prints it and exits with status 1."""


class SettingsError(FairplayError):
    """The settings file cannot be read, or holds a wrong key or value."""


class WorkerError(FairplayError):
    """A worker process, or a worker of a cluster, died or cannot do its work."""
