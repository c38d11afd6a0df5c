"""Devices, addresses and hours, on sites that are built by hand and have no moves."""

import pytest

from fairplay.detection.data.site import NO_EXCLUSIONS, Exclusions
from fairplay.detection.linkage.notices import notices_of, shared_addresses
from fairplay.detection.linkage.traces import Activity, usages
from fairplay.detection.stages import on_links, on_results
from tests.detection.arrays import site_of


def seat(account, device=None, address=None, identity=None):
    return {"account": account, "device": device, "address": address, "identity": identity}


def links(tables, exclusions=NO_EXCLUSIONS):
    site = site_of(tables, exclusions=exclusions)
    return on_links(site, None, on_results(site, [], False, 0.02), 0.02)


def test_the_share_in_common_is_the_smaller_of_the_two_shares():
    tables = [[seat("ann", "pc"), "x"]] * 3 + [[seat("ann", "phone"), seat("bo", "phone")]]
    site = site_of(tables)
    devices, _ = usages(site)
    pair = site.player_of["ann"], site.player_of["bo"]
    assert devices.pairs() == {pair}
    assert list(devices.common(pair).values()) == [0.25]


@pytest.mark.parametrize(
    ("accounts", "machines", "is_public"), [(7, 7, False), (8, 8, True), (12, 2, False)]
)
def test_an_address_is_public_with_many_accounts_on_many_machines(accounts, machines, is_public):
    tables = [[seat(f"a{i}", f"pc{i % machines}", "bang"), "x"] for i in range(accounts)]
    devices, addresses = usages(site_of(tables))
    assert addresses.public.tolist() == [is_public]
    assert devices.public.tolist() == [is_public] * machines
    assert bool(addresses.pairs()) != is_public


def test_a_phone_that_also_leaves_a_public_place_is_not_public():
    tables = [[seat(f"a{i}", f"pc{i}", "bang"), "x"] for i in range(8)]
    devices, _ = usages(site_of([*tables, [seat("a0", "pc0", "home"), "x"]]))
    assert devices.public.tolist() == [False] + [True] * 7


def test_clashes_are_overlaps_at_different_tables():
    tables = [["ann", "bo"], ["ann", "x"], ["bo", "y"], ["ann", "x"], ["bo", "y"], ["bo", "y"]]
    minutes = [(0, 5), (10, 20), (15, 25), (30, 40), (40, 50), (None, 60)]
    together, clashes, chances = Activity(site_of(tables, minutes)).compare((0, 1))
    assert (together.tolist(), clashes, chances) == ([0], 1, 2)


def test_clashes_do_not_matter_where_accounts_play_several_tables_at_once():
    tables = [["ann", "x"], ["ann", "y"]]
    assert Activity(site_of(tables, [(0, 5), (5, 9)])).clashes_matter
    assert not Activity(site_of(tables, [(0, 5), (4, 9)])).clashes_matter


def test_a_shared_address_gives_a_notice_and_not_even_a_lead():
    tables = [[seat("ann", "pc", "home"), "x", seat("bo", "phone", "home")]]
    tables += [[seat("ann", "pc", "home"), "x"], [seat("bo", "phone", "home"), "x"]] * 20
    site = site_of(tables)
    assert notices_of(site, shared_addresses(site)) == [("t0", ["ann", "bo"])]
    assert links(tables) == []


def farm(members):
    boss = seat("boss", "pc", "home")
    return [[boss, seat(f"alt{i}", "pc", "home")] for i in range(members)] * 4


@pytest.mark.slow
@pytest.mark.parametrize("members", [4, 300])
def test_a_farm_of_any_size_on_one_device_is_one_person(members):
    (flag,) = links(farm(members))
    assert flag.queued and len(flag.accounts) == members + 1
    assert flag.roles["boss"] == "primary"


def test_more_members_do_not_lower_the_score_of_a_farms_link():
    couples = [[seat(f"c{i}", f"phone{i}", f"flat{i // 2}"), "x"] for i in range(20)]
    scores = [links(couples + farm(members))[0].score for members in (5, 15, 60)]
    assert min(scores[1:]) >= scores[0] - 0.02


def test_deciding_a_farm_changes_no_other_link():
    couples = [[seat(f"c{i}", f"phone{i}", f"flat{i // 2}"), "x"] for i in range(20)]
    other = [[seat("ann", "mac", "loft"), seat(f"bo{i}", "mac", "loft")] for i in range(3)] * 8
    tables = couples + other + farm(3) * 3
    decided = ["boss", *(f"alt{i}" for i in range(3))], site_of(tables).table_ids

    def found(exclusions):
        flags = links(tables, exclusions)
        return {f.accounts[0]: (f.queued, f.score, f.members[0].probability) for f in flags}

    before = found(NO_EXCLUSIONS)
    assert before.pop("boss")[0] and before["ann"][2] < 0.999
    assert found(Exclusions([decided])) == before


def test_a_person_is_never_joined_across_two_who_are_different_people():
    flags = links(farm(4), Exclusions(different_people=[("alt0", "alt3")]))
    assert [flag.accounts for flag in flags if flag.queued] == [["boss", "alt0", "alt1", "alt2"]]


def verified(accounts):
    return [[seat(f"a{i}", f"pc{i}", identity="kim"), "x"] for i in range(accounts)]


@pytest.mark.parametrize(("accounts", "is_queued"), [(2, True), (20, True), (21, False)])
def test_equal_identities_are_one_person_unless_they_may_be_a_placeholder(accounts, is_queued):
    (flag,) = links([*verified(accounts), [seat("other", identity="lee"), "x"]])
    assert (flag.queued, len(flag.accounts)) == (is_queued, accounts)
    assert "verified identity" in flag.in_words()["summary"]


def test_a_moderator_may_overrule_an_identity():
    assert links(verified(2), Exclusions(different_people=[("a0", "a1")])) == []
