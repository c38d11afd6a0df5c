import pytest

from fairplay.core.settings import Environment, NightlySettings, Settings
from fairplay.pipeline.importing.nightly import import_what_is_new
from fairplay.store.workspace import open_workspace
from tests.causes import UPSET, logged_table
from tests.support import NOW, broken_table, played_table, write_records


def test_an_admin_discards_what_was_shown_and_no_more(service, cast):
    service.send([broken_table(cast.t), logged_table(cast.upset, UPSET)])
    shown = service.get("/quarantine/causes", "analyst")
    [cause] = [each for each in shown["causes"] if each["cause"] == "out_of_turn"]
    assert (cause["title"], cause["house_rules"]) == ("A seat acts out of turn", True)
    assert "4+9 against ali: paid the ali" in [each["title"] for each in shown["discrepancies"]]
    service.send([broken_table(cast.t, ended_at="soon")])
    late, early = service.all("/quarantine", limit=1, table_id=cast.t)
    assert early.pop("reason").startswith("seat 1 may not check now")
    assert early == {
        **{"id": shown["through"], "cause": "out_of_turn", "file": "API (server)"},
        **{"line": 1, "table_id": cast.t, "move": 5},
    }

    def discard(expect=200, **body):
        return service.post("/quarantine/discards", "admin", expect, **body)

    discard(422, table_id=cast.t)
    for unclear in {}, {"table": cast.t, "cause": "time"}, {"all": True, "cause": "time"}:
        discard(422, through=late["id"], **unclear)
    assert discard(through=shown["through"], table_id=cast.t) == {"discarded": 1}
    assert service.all("/quarantine", table_id=cast.t) == [late]
    entry = service.all("/audit", actor="admin")[-1]
    assert (entry["action"], entry["details"]["table_id"]) == ("quarantine_discarded", cast.t)


@pytest.mark.slow
def test_a_night_adds_up_the_causes_of_all_its_files(tmp_path):
    (folder := tmp_path / "drop").mkdir()
    rules = played_table()["rules"] | {"rake": 1}
    write_records(folder / "a", [played_table("a", rules=rules), broken_table("b")])
    write_records(folder / "b", [played_table("b", rules=rules), broken_table("c")])
    settings = Settings(nightly=NightlySettings(folder=str(folder)))
    with open_workspace(Environment(tmp_path / "home", None, settings)) as workspace:
        night = import_what_is_new(workspace, NOW.date())
    found = [(each.cause, each.count, each.table_id) for each in night.causes + night.warnings]
    assert found == [("out_of_turn", 2, "b"), ("ignored_rule", 2, "a")]
    assert night.released == 1


def test_the_answer_warns_of_what_was_read_past(service, cast):
    table = cast.table({"account": cast.ann, "ip": "unknown"}, cast.bo)
    assert [each["cause"] for each in service.send([table])["warnings"]] == ["unread_ip"]
    sheet = b"date,winner,loser\n2026-03-01,ann,BYE\n"
    [warning] = service.request("server", "POST", "/tables", content=sheet).json()["warnings"]
    assert warning["reason"] == "line 2: byes are not rated"
