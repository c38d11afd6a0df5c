"""Three-card Seotda (섯다): hands, betting, replay and exact odds.

The names in ``__all__`` are the public interface. The package needs only the standard library.
"""

from seotda._cards import DECK, Card, format_cards, parse_cards
from seotda._errors import IllegalMoveError, NotationError, SeotdaError
from seotda._hands import Hand, hand_of
from seotda._notation import Event, parse_event
from seotda._odds import win_chance, win_chances
from seotda._pots import Award
from seotda._replay import replay
from seotda._rules import MAX_SEATS, Rules
from seotda._showdown import showdown
from seotda._table import LegalActions, Table
from seotda._trace import Trace

__all__ = [
    "DECK",
    "MAX_SEATS",
    "Award",
    "Card",
    "Event",
    "Hand",
    "IllegalMoveError",
    "LegalActions",
    "NotationError",
    "Rules",
    "SeotdaError",
    "Table",
    "Trace",
    "format_cards",
    "hand_of",
    "parse_cards",
    "parse_event",
    "replay",
    "showdown",
    "win_chance",
    "win_chances",
]
