"""One account that sees every hidden card, and the honest players who must not be taken for it."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fairplay.detection.data.site import Exclusions
from fairplay.detection.solo.reading_skill import fit_honest_responses
from fairplay.detection.solo.superusers import _periods
from fairplay.pipeline.scan.report import flag_of
from fairplay.simulator.families import FAMILIES
from fairplay.simulator.site import PRESETS, write_site
from fairplay.store.scans import published
from tests.detection.audit import audit, stored_flags
from tests.detection.sites import flags_of, opened, read_records, trial

QUEUED = 8.9  # Nats, under the default settings.


def sums_of(responses, information, random=None):
    """Return what accounts with these responses would show, with or without sampling noise."""
    responses, information = np.broadcast_arrays(responses, np.asarray(information, float))
    noise = random.normal(0, np.sqrt(information)) if random else 0
    return np.column_stack([responses * information + noise, information, information])


def honest_site(accounts, mean, seed=0):
    random = np.random.default_rng(seed)
    return sums_of(random.normal(mean, 0.1, accounts), random.lognormal(2.5, 1.2, accounts), random)


@pytest.mark.parametrize("accounts", [3, 14, 3000])
@pytest.mark.parametrize("mean", [0, 0.3])
def test_the_best_reader_of_a_site_is_not_even_a_lead_however_much_it_plays(accounts, mean):
    reader = sums_of(mean + 0.4, [100, 10_000, 1_000_000])
    site = honest_site(accounts, mean)
    null = fit_honest_responses(np.vstack([site, reader[-1:]]))
    assert null.evidence(reader).max() < 4
    assert null.evidence(site).max() < QUEUED - 3


@pytest.mark.parametrize(("accounts", "superusers"), [(6, 1), (50, 5), (3000, 1)])
def test_superusers_do_not_hide_in_the_null_model_that_they_help_to_fit(accounts, superusers):
    seeing = sums_of(3, [30] * superusers)
    null = fit_honest_responses(np.vstack([honest_site(accounts, 0.15), seeing]))
    assert null.evidence(seeing).min() > QUEUED


def test_accounts_that_throw_hands_do_not_widen_the_null_model():
    site = honest_site(300, 0.1)
    nulls = map(fit_honest_responses, (site, np.vstack([site, sums_of(-2.5, [10] * 40)])))
    clean, with_throwers = (null.evidence(sums_of(1.6, [20])) for null in nulls)
    assert with_throwers == pytest.approx(clean, abs=0.5)


def test_where_everybody_sees_cards_that_the_log_omits_nobody_stands_out():
    site = honest_site(200, 2)
    assert fit_honest_responses(site).evidence(site).max() < 3


def test_more_tables_and_more_peeking_never_lower_the_evidence():
    null = fit_honest_responses(honest_site(500, 0.15))
    for response in (1.2, 2, 5):
        assert (np.diff(null.evidence(sums_of(response, np.geomspace(1, 1e5, 30)))) > 0).all()
    for information in (2, 50, 5000):
        assert (np.diff(null.evidence(sums_of(np.linspace(0.4, 8, 30), information))) > 0).all()


def test_each_accounts_periods_lie_within_its_history_and_their_prior_adds_up_to_one():
    player = np.repeat(np.arange(6), [4, 5, 16, 17, 64, 1000])
    start, end, log_prior = _periods(player)
    assert (player[start] == player[end - 1]).all()
    assert np.bincount(player[start], np.exp(log_prior)) == pytest.approx([0, 1, 1, 1, 1, 1])
    assert np.sum(end == len(player)) == 7  # Runs of every length reach the latest table.


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A club so small that everybody is a regular rival of its superuser."""
    folder = tmp_path_factory.mktemp("superuser")
    plan = replace(PRESETS["club"], tables=350, accounts=20, cheats=1)
    written = write_site(replace(plan, families=("greedy-superuser",)), folder)
    (loner,) = json.loads(written.truth_path.read_bytes())["loners"]
    records = read_records(written.tables_path)
    flags = flags_of(folder, records, leads=True)
    return SimpleNamespace(folder=folder, records=records, flags=flags, truth=loner)


@pytest.mark.slow
def test_six_who_share_their_cards_are_a_ring_and_not_six_superusers(tmp_path, monkeypatch):
    six = replace(FAMILIES["sharing"], accounts=(6, 6), rate=(0.98, 0.98), tables=(150, 150))
    monkeypatch.setitem(FAMILIES, "sharing", six)
    plan = replace(PRESETS["club"], tables=400, accounts=60, cheats=1, families=("sharing",))
    written = write_site(plan, tmp_path)
    (ring,) = json.loads(written.truth_path.read_bytes())["cheats"]
    flags = flags_of(tmp_path, read_records(written.tables_path), leads=True)
    (flag,) = [flag for flag in flags if flag["queued"] and flag["kind"] != "multi_account"]
    assert flag["scheme"] == "card_sharing" and len({*flag["accounts"]} & {*ring["accounts"]}) >= 5
    # The sixth member's moves show under 4 nats, which is a lead and not enough for the queue.
    named = {
        name for each in flags if each["scheme"] == "card_sharing" for name in each["accounts"]
    }
    assert named == {*ring["accounts"]}
    assert "superuser" not in {flag["kind"] for flag in flags}


def on_play(flags):
    return [(f["kind"], *f["accounts"]) for f in flags if f["kind"] != "multi_account"]


@pytest.mark.slow
def test_a_superuser_is_queued_alone_with_moves_that_it_bent(site):
    (who,) = site.truth["accounts"]
    (flag,) = [flag for flag in site.flags if who in flag["accounts"]]
    assert on_play(flag for flag in site.flags if flag["queued"]) == [("superuser", who)]
    assert (flag["roles"], flag["beneficiary"]) == ({who: "superuser"}, None)
    assert [signal["basis"] for signal in flag["signals"]] == ["cards"]
    cited = [[each["table_id"], each["move"]] for each in flag["evidence"]]
    assert sum(move in site.truth["moves"] for move in cited) >= 6
    with opened(site.folder) as workspace, published(workspace.db) as last:
        (row,) = last.flags(kind="superuser")
    assert "가려진 패" in flag_of(row).in_words("ko")["summary"]


@pytest.mark.slow
def test_every_claim_about_it_is_true_of_the_records(site):
    assert audit(stored_flags(site.folder), site.records)["summary.superuser"]


@pytest.mark.slow
def test_once_it_is_decided_neither_it_nor_its_victims_are_queued(site):
    decided = site.truth["accounts"], [record["table_id"] for record in site.records]
    assert on_play(trial(site.folder, Exclusions([decided]))) == []
