import json
import tomllib
from pathlib import Path

import pytest

from fairplay.core.errors import SettingsError
from fairplay.core.settings import Settings
from fairplay.core.settings_loading import load_environment, load_settings
from fairplay.core.variables import variable_name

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


def test_every_setting_is_described_and_can_come_from_the_environment(monkeypatch):
    for section, values in Settings():
        assert type(values).__doc__
        for name, value in values:
            assert type(values).model_fields[name].description.endswith("."), name
            text = value if isinstance(value, str) else json.dumps(value)
            monkeypatch.setenv(variable_name(section, name), text)
    assert load_environment().settings == Settings()


def test_a_variable_overrides_the_file_and_completes_its_section(tmp_path, monkeypatch):
    path = tmp_path / "mine.toml"
    path.write_text(
        '[rating]\nstart = 1200\nweight_seats = 3\n[oidc]\nissuer = "https://id.example"\n'
        'client_id = "fp"\nredirect_url = "https://fp.example/console/sso/callback"'
    )
    for name, text in {
        "CONFIG": str(path),
        "RATING_START": "1000",
        "RATING_WEIGHT_SEATS": "",
        "NIGHTLY_ENABLED": "false",
        "OIDC_CLIENT_SECRET": "12345",
        "OIDC_ADMINS": '["운영, 보안"]',
        "SERVICE_HOST": "set by Kubernetes",
        "DB_PORT_5432_TCP_ADDR": "set by Kubernetes",
    }.items():
        monkeypatch.setenv(f"FAIRPLAY_{name}", text)
    settings = load_environment().settings
    assert (settings.rating.start, settings.rating.weight_seats) == (1000, 3)
    assert settings.nightly.enabled is False
    assert (settings.oidc.client_secret, settings.oidc.admins) == ("12345", ("운영, 보안",))
    assert "12345" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("OIDC_CLIENT_SECERT", "hunter2", "did you mean FAIRPLAY_OIDC_CLIENT_SECRET"),
        ("DATABASE_URI", "postgresql://a:hunter2@db", "did you mean FAIRPLAY_DATABASE_URL"),
        ("TOKEN", "hunter2", "unset it"),
        ("CHAT_URLS", "discord://hunter2", "as in the settings file"),
        ("CHAT_URLS", '"discord://hunter2"', "valid tuple"),
        ("WEBHOOK_SECRET", "hunter2", "24 bytes"),
        ("SCAN_WORKERS", "-1", "greater than or equal to 0"),
        ("OIDC_CLIENT_SECRET", "hunter2", "also needs issuer and client_id and redirect_url"),
        ("OIDC_ISSUER", "http://id.example", "https://"),
        ("OIDC_ISSUER", "https://a:hunter2@id.example", "without a query or a user"),
        ("OIDC_REDIRECT_URL", "https://fp.example/", "/console/sso/callback"),
        ("OIDC_SCOPES", '["profile"]', "openid"),
    ],
)
def test_a_wrong_variable_is_named_and_its_value_is_not(monkeypatch, name, text, says):
    monkeypatch.setenv(f"FAIRPLAY_{name}", text)
    with pytest.raises(SettingsError, match=f"FAIRPLAY_{name}.*{says}") as raised:
        load_environment()
    assert "hunter2" not in str(raised.value)
