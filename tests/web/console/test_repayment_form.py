"""The decision form repays an unticked suspect only if the moderator asks for it."""

from datetime import UTC

import pytest

from fairplay.web.console.decisions import Draft

FORM = {"suspects": ["a", "b", "c"], "accounts": ["a"], "primary": "c", "annul": True}


@pytest.mark.parametrize(
    ("fields", "repaid"),
    [
        ({"action": "warn"}, None),
        ({"action": "warn", "repay_unticked": True}, ["b", "c"]),
        ({"action": "reset", "accounts": ["a", "c"], "repay_unticked": True}, ["b"]),
        ({"action": "warn", "repay_unticked": True, "annul": False}, None),
    ],
)
def test_whom_the_form_repays(fields, repaid):
    assert Draft(**FORM | fields).as_request(UTC).repay == repaid
