from typing import get_args

import pytest

from fairplay import _policy as policy
from fairplay._messages.catalog import LANGUAGES, read_words


def test_every_kind_and_action_has_its_rules():
    assert set(policy.FLAG_KINDS) == set(get_args(policy.FlagKind))
    assert set(policy.ACTIONS) == set(get_args(policy.DecisionAction))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_kind_role_and_action_has_its_words(language):
    sanctions = [name for name, rules in policy.ACTIONS.items() if rules.sanctions]
    told = [name for name in sanctions if not policy.ACTIONS[name].resets]
    for file, section, names in [
        (language, "offence", policy.FLAG_KINDS),
        (language, "action", [*told, *(f"{name}_for" for name in told)]),
        (f"console_{language}", "kind", policy.CASE_KINDS),
        (f"console_{language}", "role", get_args(policy.Role)),
        *((f"console_{language}", each, policy.ACTIONS) for each in ("verb", "verb_help", "event")),
        *((f"console_{language}", each, sanctions) for each in ("sanction", "mark")),
    ]:
        assert {f"{section}.{name}" for name in names} - set(read_words(file)) == set(), file
