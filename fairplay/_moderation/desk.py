"""What moderation works with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from fairplay._detect.flags import MoveReport
from fairplay._settings import Settings


@dataclass(frozen=True, slots=True)
class Desk:
    """``read_move`` takes a table id and a move, and gives None if that is no betting move."""

    home: Path
    settings: Settings
    db: Engine
    read_move: Callable[[str, int], MoveReport | None]
