from datetime import UTC, datetime, timedelta
from typing import get_args
from unittest.mock import Mock

import pytest

from fairplay.core import policy
from fairplay.core.messages.catalog import LANGUAGES, read_words
from fairplay.moderation.decisions.effects import standing_of
from fairplay.web.console.translator import Translator


def test_every_kind_and_action_has_its_rules():
    assert set(policy.FLAG_KINDS) == set(get_args(policy.FlagKind))
    assert set(policy.ACTIONS) == set(get_args(policy.DecisionAction))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_kind_role_and_action_has_its_words(language):
    sanctions = [name for name, rules in policy.ACTIONS.items() if rules.sanctions]
    told = [name for name in sanctions if not policy.ACTIONS[name].resets]
    undoings = {rules.undone_by for rules in policy.ACTIONS.values()} - {None}
    for file, section, names in [
        (language, "offence", policy.FLAG_KINDS),
        (language, "action", [*undoings, *(f"{name}_for" for name in told)]),
    ]:
        assert {f"{section}.{name}" for name in names} - set(read_words(file)) == set(), file
    translator = Translator(language, UTC)
    for group, names in [
        ("kind", policy.CASE_KINDS),
        ("policy", [*policy.SOLO_KINDS, *policy.policy_cited([])]),
        ("role", get_args(policy.Role)),
        *((each, policy.ACTIONS) for each in ("verb", "verb_help", "event")),
        *((each, sanctions) for each in ("sanction", "mark")),
    ]:
        assert [name for name in names if not translator.find_phrase(group, name)] == [], group


def test_a_solo_case_cites_its_own_policy_whatever_a_moderator_has_added():
    assert policy.policy_cited(["other", "sandbagging"]) == ["sandbagging", "appeal"]
    assert "self_play" in policy.policy_cited(["other", "boosting"])


def test_a_new_sanction_that_ends_is_no_suspension(monkeypatch):
    monkeypatch.setitem(policy.ACTIONS, "mute", policy.ActionRules(ends=True, undone_by="unmute"))
    now = datetime(2026, 3, 1, tzinfo=UTC)
    muted, suspended = (
        Mock(sanctions={"ann": action}, terms=Mock(until=now + timedelta(days)))
        for action, days in (("mute", 30), ("suspend", 2))
    )
    assert standing_of("ann", [muted], now) == ("active", None)
    assert standing_of("ann", [muted, suspended], now) == ("suspended", now + timedelta(2))
