"""What a case page says about the rates that it shows."""

import pytest

from fairplay.core.messages.catalog import message, render
from fairplay.detection.flags import Comparison, Contrast, Habit
from fairplay.moderation.views.rates import caveat_of, likeness_of, with_tallies_joined
from tests.made_flags import SAID


@pytest.mark.parametrize(
    ("together", "elsewhere", "typical", "caveat"),
    [
        ((12, 22), (0, 45), 0.02, None),
        ((4, 14), (7, 50), 0.09, None),
        ((3, 14), (7, 50), 0.09, "chance"),
        ((0, 14), (0, 0), 0.09, "chance"),
        ((5, 12), (6, 12), 0.12, "also_elsewhere"),
        ((8, 10), (70, 100), 0.3, "also_elsewhere"),
        ((8, 10), (50, 100), 0.3, None),
        ((9, 10), (0, 0), None, None),
    ],
)
def test_a_count_that_shows_nothing_has_a_caveat(together, elsewhere, typical, caveat):
    assert caveat_of(Comparison("ann", "bo", SAID, together, elsewhere, typical)) == caveat


@pytest.mark.parametrize(
    ("together", "elsewhere", "caveat"),
    [
        ((15, 42), (5, 8), "also_elsewhere"),
        ((30, 42), (5, 8), "also_elsewhere"),
        ((30, 42), (1, 8), None),
        ((30, 42), (0, 0), None),
        ((15, 42), (1, 8), "chance"),
        ((15, 42), (0, 0), "chance"),
    ],
)
def test_a_gap_that_shows_nothing_has_a_caveat(together, elsewhere, caveat):
    contrast = Contrast(SAID, SAID, (0, 25), (0, 6), 0.14)
    assert caveat_of(Comparison("ann", "bo", SAID, together, elsewhere, 0.39, contrast)) == caveat


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        ((190, 374), (166, 387), "both_more"),
        ((51, 292), (45, 258), "both_less"),
        ((125, 311), (84, 230), "ordinary"),
        ((3, 5), (4, 5), "ordinary"),
        ((180, 400), (320, 400), "unlike"),
    ],
)
def test_a_habit_is_alike_only_if_both_clearly_differ_from_the_site(one, other, likeness):
    assert likeness_of(Habit(SAID, (one, other), (3400, 10_000))) == likeness


def test_a_ring_members_tallies_are_added_up_and_the_clearest_count_comes_first():
    def tally(partner, together, typical):
        said = message("act.play_into", who="ann", partner=partner)
        return Comparison("ann", partner, said, together, (20, 50), typical)

    other = Comparison("ann", "bo", SAID, (3, 14), (7, 50), 0.09)
    parts = tally("bo", (6, 10), 0.2), tally("cy", (16, 30), 0.4)
    assert [caveat_of(each) for each in parts[1:]] == ["chance"]
    joined, second = with_tallies_joined([other, *parts])
    assert (joined.together, joined.elsewhere, joined.typical) == ((22, 40), (20, 50), 0.35)
    assert render(joined.sentence, "en").startswith("Against bo and cy, ann backed off")
    assert (caveat_of(joined), second) == (None, other)
    clearer = Comparison("ann", "bo", SAID, (12, 14), (7, 50), 0.09)
    assert with_tallies_joined([*parts, clearer]) == [clearer, joined]
    assert with_tallies_joined([other]) == [other]
