"""An erased quarantined record stays erased, however it is written when it comes again."""

import json

import pytest
from sqlalchemy import update

from fairplay.core.addresses import hide_addresses
from fairplay.store.database import writing
from fairplay.store.erasure import erase_account
from fairplay.store.prepared import digest_of
from fairplay.store.quarantine import read_quarantine
from fairplay.store.schema import quarantine
from tests.support import NOW, import_records, results_table

RECORD = results_table("t1", [{"account": "ann", "name": "민준", "ip": "198.51.100.7"}])
TEXT = json.dumps(RECORD)
RESPACED = [
    json.dumps(RECORD, separators=(",", ":"), ensure_ascii=False),
    json.dumps(RECORD, separators=(" ,\t", " : ")),
]


def texts_of(workspace):
    return [each.text for each in read_quarantine(workspace.db, with_text=True)]


@pytest.mark.parametrize(
    ("first", "again"),
    [(TEXT, [*RESPACED, json.dumps(RECORD, sort_keys=True)]), (TEXT[:-1], [RESPACED[1][:-1]])],
    ids=["JSON", "cut short"],
)
def test_other_spacing_brings_no_address_back(workspace, first, again):
    import_records(workspace, [first])
    erase_account(workspace.db, "ann", NOW)
    other = first.replace("ann", "bo")
    assert import_records(workspace, [first, *again, other]).quarantined == len(again) + 2
    assert texts_of(workspace) == [None, other]


@pytest.mark.parametrize(("first", "again"), [(TEXT, RESPACED), (RESPACED[1], [])])
def test_a_mark_of_the_first_release_still_holds(workspace, first, again):
    import_records(workspace, [first])
    erase_account(workspace.db, "ann", NOW)
    with writing(workspace.db) as tx:
        tx.execute(update(quarantine).values(erased_mark=digest_of(hide_addresses(first))))
    import_records(workspace, [first, *again])
    assert texts_of(workspace) == [None]
