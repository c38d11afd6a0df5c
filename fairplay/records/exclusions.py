"""This module recognises columns and JSON fields that say that some tables must not be rated.

A *marker* is a value that says so, such as "postponed" or "friendly". When both the column's title
and the marker are understood, `exclusion_of` returns the meaning. Otherwise `MarkerEvidence` judges
the values alone, and the reader asks the user what they mean.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from shlex import quote

from fairplay.records.options import ReadOptions
from fairplay.records.sheets.titles import Subject, meaning_of, plain_title, subject_of
from fairplay.records.values import TRUTH, normal_text, quoted


class Exclusion(Enum):
    """What a value says about its table."""

    NONE = auto()
    UNRATED = auto()
    UNPLAYED = auto()
    FORFEITED = auto()  # A player did not appear, or left before the end.


# A marker may have a few words around it, as in "game postponed (rain)" or "우천 취소".
_MARKER = r"(?:(?:game|match|was) )*(?:%s)(?: \w+){0,2}|(?:\w{1,4} ?)?(?:%s)(?: ?\w{1,3})?"
_UNPLAYED = re.compile(
    _MARKER
    % (
        "postponed|ppd|cancell?ed|canc|void(?:ed)?|annull?ed|invalid|not played|unplayed|scheduled"
        "|pending|no contest|deleted|called off|rained (?:off|out)",
        "취소|연기|무효|미진행|노게임|예정",
    )
)
_FORFEITED = re.compile(
    _MARKER
    % (
        "abandoned|abd|aborted|walk ?over|w ?o|forfeit(?:ed)?|no ?show",
        "몰수|부전[승패]|기권[승패]|중단",
    )
)
# A yes under one of these titles says that the game did not take place.
_UNPLAYED_TITLE = re.compile("void(?:ed)?|cancell?ed|annull?ed|postponed|무효|취소")
_UNRATED = re.compile(
    r"(?:un(?:rated|ranked|official)|not? (?:rated|ranked|counted)|casual|friendly|practice"
    r"|exhibition|연습|친선|비공식|번외)(?: ?(?:game|match|경기|게임|전))?"
)
# These words say that a game counts. Other values in the same column may say that it does not.
_COUNTS = re.compile(r"finished|completed?|played|rated|ranked|official|valid|confirmed|완료|정상")
# In a status column these words also mean that the game was played.
_ENDED = re.compile(r"final|done|ok|ft|aet|ended|closed|normal|ret(?:ired)?|resigned|종료|확정")
_TICKS = ("✓", "✔", "*", "v", "○")
_RESULT_NAMES = ("score", "result")

# A longer value is a sentence or an id, and not a marker.
_MAX_MARKER_CHARACTERS = 40
# A column with more distinct values than this is not a status column.
_MAX_STATUSES = 6


def exclusion_of(title: str, value: str, options: ReadOptions) -> Exclusion | None:
    """Return what a value under a title says about its table, or None if that is not known.

    >>> exclusion_of("Status", "postponed", ReadOptions()), exclusion_of("x", "no", ReadOptions())
    (<Exclusion.UNPLAYED: 3>, None)
    """
    return _exclusion_of(title[:200], value[:200], options.unrated)


@lru_cache(maxsize=4096)
def _exclusion_of(title: str, value: str, unrated: tuple[tuple[str, str], ...]) -> Exclusion | None:
    words, truth = _words_of(value), TRUTH.get(_folded(value))
    if marks := [mark for named, mark in unrated if plain_title(named) == plain_title(title)]:
        if any(_folded(value) == _folded(mark) for mark in marks):
            return Exclusion.UNRATED
        if truth is not None and any(TRUTH.get(_folded(mark)) is truth for mark in marks):
            return Exclusion.UNRATED
        marker = _marker_in(words)
        return marker if marker and marker is not Exclusion.UNRATED else Exclusion.NONE
    meaning = meaning_of(title)
    name = meaning.name if meaning else None
    if truth is not None:
        if name == "rated":
            return Exclusion.NONE if truth else Exclusion.UNRATED
        claim = plain_title(title).removeprefix("is")  # An example is "is_void: true".
        if _UNPLAYED_TITLE.fullmatch(claim) or _UNRATED.fullmatch(claim):
            return _marker_in(claim) if truth else Exclusion.NONE
    if subject_of(title) is Subject.STATUS or name in (*_RESULT_NAMES, "rated"):
        if _COUNTS.fullmatch(words) or _ENDED.fullmatch(words):
            return Exclusion.NONE
        return _marker_in(words)
    return None


class MarkerEvidence:
    """This class collects one unread column's values, to see whether they may exclude tables.

    If ``applies_forfeits`` is false, a value that means a forfeit is always reported to the user as
    doubtful, even when the column's title is known.
    """

    def __init__(self, title: str, options: ReadOptions, *, applies_forfeits: bool = True) -> None:
        self._unknown = (None,) if applies_forfeits else (None, Exclusion.FORFEITED)
        self._title = title
        self._options = options
        self._subject = subject_of(title)
        # This maps each of the first few distinct values to the first line that has it.
        self._first_lines: dict[str, int] = {}
        self._marker: tuple[int, str] | None = None
        self.filled_tables = 0
        self.varies_within_tables = False

    def add(self, line: int, value: str) -> None:
        """Record a value that is not empty."""
        if value in self._first_lines:
            return
        if len(self._first_lines) <= _MAX_STATUSES:
            self._first_lines[value] = line
        if self._marker is None and (marker := _marker_in(_words_of(value))):
            # A tournament or a venue may be called "Friendly" or "Practice".
            is_name = marker is Exclusion.UNRATED and self._subject is Subject.OCCASION
            if not is_name and self._is_unknown(value):
                self._marker = line, value

    def suspect_value(self, tables: int, *, rated_is_given: bool) -> tuple[int, str] | None:
        """Return the line and the value that may mark a table as not counting, or else None.

        ``tables`` is the number of tables in the file. If the file already says which tables are
        rated (``rated_is_given``), its other yes/no columns are not suspected.
        """
        values = self._first_lines
        unknown = [value for value in values if self._is_unknown(value)]
        if self._marker or not unknown or len(values) > _MAX_STATUSES:
            return self._marker
        if self.varies_within_tables:
            return None
        truths = {value: TRUTH.get(_folded(value), value in _TICKS or None) for value in values}
        if None not in truths.values():
            differs = len(set(truths.values())) > 1 or self.filled_tables < tables
            # An untitled 0 and 1 are row numbers, and a board or a room may be number 1.
            is_label = self._subject not in (None, Subject.STATUS) or self._title.startswith("#")
            if not differs or rated_is_given or (is_label and all(map(str.isdigit, values))):
                return None
            suspect = min(unknown, key=lambda value: bool(truths[value]))
            return values[suspect], suspect
        others = [value for value in unknown if not _COUNTS.fullmatch(_words_of(value))]
        is_status = self._subject is Subject.STATUS or (
            self._subject is None and len(others) < len(unknown)
        )
        if is_status and others and len(values) > 1:
            return values[others[-1]], others[-1]
        return None

    def question(self, noun: str, line: int, value: str) -> str:
        """Return the sentence that asks what a suspect value means."""
        title = self._title
        return (
            f"line {line}: the {noun} {quoted(title)} may mark some games as not counting, as by"
            f" {quoted(value)}; say whether it does, with --unrated {quote(f'{title}={value}')}"
            f" or with --ignore {quote(title)}"
        )

    def _is_unknown(self, value: str) -> bool:
        return exclusion_of(self._title, value, self._options) in self._unknown


def _marker_in(words: str) -> Exclusion | None:
    if _UNPLAYED.fullmatch(words):
        return Exclusion.UNPLAYED
    if _FORFEITED.fullmatch(words):
        return Exclusion.FORFEITED
    return Exclusion.UNRATED if _UNRATED.fullmatch(words) else None


def _folded(value: str) -> str:
    return normal_text(value[:200]).strip().casefold()


def _words_of(value: str) -> str:
    """Return a short value without its digits and punctuation, so "3-3 ABD" becomes "abd"."""
    if len(value) > _MAX_MARKER_CHARACTERS:
        return ""
    return " ".join(re.findall(r"[^\W\d_]+", _folded(value)))
