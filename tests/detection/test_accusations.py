"""What a flag says of each member of a ring."""

from fairplay.core.messages.catalog import LANGUAGES, render
from fairplay.detection.collusion.findings import PairFinding, PlayerFinding
from fairplay.detection.collusion.side_tests import SCHEMES
from fairplay.detection.collusion.sides import Request
from fairplay.detection.explain.accusations import accusation_of, roles_in

NAMES = ["ann", "bo", "cy", "di"]
FAMILIES = [scheme.family for scheme in SCHEMES]


def found(giver, taker, evidence=10, family="dumping", mutual=False, cards=0):
    players = (giver, taker) if mutual else (giver,)
    parts = tuple(
        PlayerFinding(Request(p, (0,)), FAMILIES.index(family), evidence, cards) for p in players
    )
    return PairFinding(0, (min(giver, taker), max(giver, taker)), parts, evidence, {})


def test_a_chain_says_who_passed_chips_to_whom():
    chain = [found(1, 0, 30), found(3, 0, 20), found(2, 1)]
    assert render(accusation_of(chain, NAMES)) == (
        "bo and di passed chips to ann in front of other players;"
        " cy passed chips to bo in front of other players"
    )
    assert roles_in(chain) == {0: "beneficiary", 1: "feeder", 3: "feeder", 2: "feeder"}


def test_the_end_of_a_chain_is_its_beneficiary_and_a_ring_that_takes_turns_has_none():
    assert roles_in([found(0, 1, 30), found(1, 2, 8)]) == {
        2: "beneficiary",
        0: "feeder",
        1: "feeder",
    }
    turns = [found(0, 1), found(1, 2), found(2, 0), found(2, 3)]
    assert "beneficiary" not in roles_in(turns).values()


def test_a_chain_that_forks_has_a_beneficiary_only_if_one_branch_takes_most():
    def roles(first, second):
        chain = [found(0, 2, 6), found(1, 2, 6), found(2, 3, first), found(2, 4, second)]
        return roles_in(chain)

    assert roles(5, 5) == {0: "feeder", 1: "feeder", 2: "partner", 3: "partner", 4: "partner"}
    assert roles(9, 1)[3] == "beneficiary"


def test_a_service_has_a_feeder_and_no_one_beneficiary():
    service = [found(0, client, family="throwing") for client in (1, 2, 3)]
    assert render(accusation_of(service, NAMES)) == "ann threw hands to bo, cy and di"
    assert roles_in(service) == {0: "feeder", 1: "partner", 2: "partner", 3: "partner"}


def test_a_large_ring_names_all_who_played_for_others_and_its_strongest_pair():
    ring = [found(giver, taker) for giver, taker in [(0, 1), (1, 2), (2, 0), (3, 4)]]
    assert render(accusation_of(ring, [*NAMES, "ed"])) == (
        "ann, bo, cy and di played in favour of others in a group of 5 accounts:"
        " ann passed chips to bo in front of other players;"
        " other pairs among them played in a similar way"
    )


def test_hidden_cards_are_named_only_where_their_own_test_agrees():
    def said(cards):
        return render(accusation_of([found(0, 1, family="hidden_cards", cards=cards)], NAMES))

    assert "hidden cards" in said(8) and "hidden cards" not in said(0)


def test_every_scheme_can_be_put_into_words():
    for family in set(FAMILIES):
        for mutual in (False, True):
            said = accusation_of([found(0, 1, family=family, mutual=mutual, cards=9)], NAMES)
            assert len({render(said, language) for language in LANGUAGES}) == len(LANGUAGES)
