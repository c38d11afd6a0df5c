"""This module reads a record's ``rules`` and ``rounds`` from JSON values."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import seotda
from fairplay.records.causes import RefusalCode, WarningCode
from fairplay.records.limits import MAX_EVENTS
from fairplay.records.play import LoggedPlay, Play, RuledPlay
from fairplay.records.record import InvalidRecordError
from fairplay.records.schema import ROUND_KEYS, RULE_TERMS
from fairplay.records.values import normal_text, quoted, whole, wrong

SEE_LOGGED_ROUNDS = "other house rules need logged rounds (docs/reference/logged-rounds.md)"

_MAX_LISTED_KEYS = 5


def read_play(rules: Any, rounds: Any, warn: Callable[[WarningCode, str], None]) -> Play | None:
    """Return a table's moves, or None for a results-only table. Raises `InvalidRecordError`."""
    if rules is None and rounds is None:
        return None
    if isinstance(rounds, list) and any(isinstance(each, dict) for each in rounds):
        if rules is not None:
            raise InvalidRecordError(
                "mixed_forms", "logged rounds take no rules: the log says what happened"
            )
        return _read_logged(rounds, warn)
    if rules is None or rounds is None:
        absent = "rules" if rules is None else "rounds"
        cause: RefusalCode = "rules" if rules is None else "missing_field"
        raise InvalidRecordError(cause, f"rules and rounds come together, but {absent} is missing")
    if not isinstance(rules, dict):
        raise wrong("rules", "an object with chips, ante and rounds", rules)
    if not isinstance(rounds, list) or not all(isinstance(events, list) for events in rounds):
        raise InvalidRecordError(
            "wrong_value", "rounds must be a list that holds a list of events for each round"
        )
    _check_size(sum(map(len, rounds)))
    terms: list[Any] = [whole(rules.get(term)) for term in RULE_TERMS]
    try:
        play = RuledPlay(seotda.Rules(*terms), tuple(rounds))
    except seotda.SeotdaError as error:
        raise InvalidRecordError(error.code, error.reason) from None
    if len(rules) > len(RULE_TERMS):
        unknown = _listed(key for key in rules if key not in RULE_TERMS)
        warn(
            "ignored_rule", f"rules has {unknown}, which the rule book ignores; {SEE_LOGGED_ROUNDS}"
        )
    return play


def _read_logged(rounds: list[Any], warn: Callable[[WarningCode, str], None]) -> LoggedPlay:
    _check_size(len(rounds))
    read: list[seotda.LoggedRound] = []
    unknown: dict[str, None] = {}
    for number, fields in enumerate(rounds, 1):
        if not isinstance(fields, dict):
            raise InvalidRecordError(
                "mixed_forms", f"round {number} must be an object, as the other rounds are"
            )
        try:
            read.append(_read_round(fields))
        except (InvalidRecordError, seotda.SeotdaError) as error:
            cause = error.cause if isinstance(error, InvalidRecordError) else error.code
            raise InvalidRecordError(cause, f"round {number}: {error.reason}") from None
        if len(fields) > 3:
            unknown.update((key, None) for key in fields if key not in ROUND_KEYS)
    _check_size(sum(len(logged.events) for logged in read))
    if unknown:
        warn(
            "ignored_key",
            f"a round has {_listed(unknown)}, which is ignored; its keys: {', '.join(ROUND_KEYS)}",
        )
    return LoggedPlay(tuple(read))


def _read_round(fields: Mapping[str, Any]) -> seotda.LoggedRound:
    variant, stacks, events, opening_bet = map(fields.get, ROUND_KEYS)
    if not isinstance(variant, str):
        raise wrong("variant", f"one of {', '.join(seotda.VARIANTS)}", variant, "variant")
    if not isinstance(stacks, list):
        raise wrong("stacks", "a list of chips by seat", stacks, "stacks")
    if not isinstance(events, list):
        raise wrong("events", "a list", events)
    name: Any = variant  # `LoggedRound` checks the variant.
    opening = 0 if opening_bet is None else whole(opening_bet)
    return seotda.LoggedRound(name, list(map(whole, stacks)), _normalised(events), opening)


def _normalised(events: list[Any]) -> list[Any]:
    """Return the events in Unicode NFC.

    macOS writes 콜 as three characters. The event is the same, so the table's digest must be too.
    """
    return [
        normal_text(event) if type(event) is str and not event.isascii() and len(event) < 200
        else event
        for event in events
    ]  # fmt: skip


def _check_size(events: int) -> None:
    if events > MAX_EVENTS:
        raise InvalidRecordError("too_large", f"a table may have at most {MAX_EVENTS:,} events")


def _listed(keys: Iterable[str]) -> str:
    return ", ".join(map(quoted, list(keys)[:_MAX_LISTED_KEYS]))
