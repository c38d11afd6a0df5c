"""This module writes the service's log, as one JSON object on each line of standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError


class JsonLines(logging.Formatter):
    """Formats a record as JSON, so that users' text cannot forge a line of the log.

    Callers add fields with ``extra={"fields": {...}}``.
    """

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": hide_addresses(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if error := record.exc_info and record.exc_info[1]:
            # The text of an unexpected error may quote a record, and a device id in it could not be
            # recognised and hidden. So only the error's type and stack are logged.
            line["error"] = type(error).__name__
            if isinstance(error, FairplayError | OSError):
                line["reason"] = hide_addresses(str(error))
            frames = traceback.extract_tb(error.__traceback__)
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def start_logging() -> None:
    """Log Fairplay's events from the level INFO, and other libraries' from WARNING."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("fairplay").setLevel(logging.INFO)
