import tomllib
from pathlib import Path

import pytest

from fairplay.core.errors import SettingsError
from fairplay.core.settings import Settings, load_settings

EXAMPLE = Path(__file__).parents[2] / "config" / "fairplay.toml"


def test_the_example_file_holds_every_setting_at_its_default():
    assert load_settings(EXAMPLE) == Settings()
    written = tomllib.loads(EXAMPLE.read_text("utf-8"))
    assert {name: set(keys) for name, keys in written.items()} == {
        name: set(keys) for name, keys in Settings().model_dump().items()
    }


@pytest.mark.parametrize(
    ("toml", "says"),
    [
        ("[rating]\nstrat = 1200", r"rating\.strat is not a setting \(did you mean rating\.start"),
        ("[ratings]\nstart = 1200", "ratings is not a setting"),
        ('[rating]\nstart = "1200"', r"rating\.start"),
        ("[rating]\nstart = nan", r"rating\.start"),
        ("[rating]\nk = [[5, 32]]", "must start at 0"),
        ("[rating]\nk = [[0, 32], [0, 16]]", "must start at 0 and rise"),
        ("[rating]\nk = [[0, true]]", r"rating\.k"),
        ("[rating]\nk = 32", r"rating\.k"),
        ('[site]\ntime_zone = "Seoul"', "'Seoul' is not a time zone"),
        ("[detect]\nfalse_flag_share = 2", "false_flag_share"),
        ("[rating\n", "line 1"),
        ('[webhook]\nurl = "chat/room"', r"webhook\.url: must be an http:// or https:// address$"),
        ('[webhook]\nurl = "http://127.0.0.1:1/"', "url needs a secret"),
        ('[webhook]\nsecret = "whsec_c2hvcnQ="', r"webhook\.secret: must be 24 bytes"),
        ('[webhook]\nsecret = "비밀"', r"webhook\.secret: must be 24 bytes"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(tmp_path, toml, says):
    path = tmp_path / "mine.toml"
    path.write_text(toml)
    with pytest.raises(SettingsError, match=rf"mine\.toml: .*{says}"):
        load_settings(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_read_the_same_from_a_windows_editor(tmp_path, encoding):
    path = tmp_path / "mine.toml"
    path.write_bytes("# 시작 점수\r\n[rating]\r\nstart = 1200\r\n".encode(encoding))
    assert load_settings(path).rating.start == 1200
