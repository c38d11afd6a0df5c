"""This package implements Seotda (섯다): hands, exact odds, and the replay of tables.

The names in ``__all__`` are the public interface. The package needs only the standard library.
"""

from seotda._cards import DECK, Card, format_cards, parse_cards
from seotda._discrepancies import Discrepancy
from seotda._errors import ErrorCode, IllegalMoveError, NotationError, SeotdaError
from seotda._hands import Hand, hand_of
from seotda._logged import LoggedTable
from seotda._logged_notation import parse_logged_event
from seotda._logged_round import LoggedRound
from seotda._notation import Event, parse_event
from seotda._odds import win_chance, win_chances
from seotda._pots import Award, cut_pots
from seotda._replay import replay, replay_logged
from seotda._rules import MAX_LOGGED_SEATS, MAX_SEATS, VARIANTS, Rules, Variant
from seotda._showdown import showdown, specials_against
from seotda._table import LegalActions, Table
from seotda._trace import Trace

__all__ = [
    "DECK",
    "MAX_LOGGED_SEATS",
    "MAX_SEATS",
    "VARIANTS",
    "Award",
    "Card",
    "Discrepancy",
    "ErrorCode",
    "Event",
    "Hand",
    "IllegalMoveError",
    "LegalActions",
    "LoggedRound",
    "LoggedTable",
    "NotationError",
    "Rules",
    "SeotdaError",
    "Table",
    "Trace",
    "Variant",
    "cut_pots",
    "format_cards",
    "hand_of",
    "parse_cards",
    "parse_event",
    "parse_logged_event",
    "replay",
    "replay_logged",
    "showdown",
    "specials_against",
    "win_chance",
    "win_chances",
]
