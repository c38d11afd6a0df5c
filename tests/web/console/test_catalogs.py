from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from fairplay import web
from fairplay.core.messages.catalog import message, read_words, render

WEB = Path(web.__file__).parent


@pytest.fixture(scope="module")
def korean_console():
    """The console's Korean text, by context and English text."""
    with (WEB / "console" / "locale" / "ko.po").open("rb") as file:
        return {(entry.context, entry.id): entry.string for entry in read_po(file) if entry.id}


@pytest.mark.slow
def test_the_korean_catalog_has_exactly_the_text_that_the_console_uses(korean_console):
    """Run `make translations` when this fails, and translate the new entries."""
    methods = [("**.py", "python"), ("**.html", "jinja2")]
    extracted = extract_from_dir(WEB, methods, {"**.html": {"silent": "false"}})
    assert {(context, english) for _, _, english, _, context in extracted} == set(korean_console)


def test_all_console_text_is_translated_with_its_placeholders(korean_console):
    assert [key for key, korean in korean_console.items() if not korean] == []
    assert placeholders(korean_console) == placeholders({key: key[1] for key in korean_console})


def placeholders(words: dict[str, str]) -> dict[str, set[str]]:
    parts = {key: Formatter().parse(text) for key, text in words.items()}
    return {key: {name for _, name, _, _ in parts[key] if name is not None} for key in words}


@pytest.mark.parametrize("prefix", ["", "causes_"])
def test_korean_has_every_key_and_placeholder_of_english(prefix):
    english, korean = (placeholders(read_words(prefix + name)) for name in ("en", "ko"))
    if not prefix:
        english["hand.name"] = {"korean"}
        english["stored.text"] = {"ko"}
    assert korean == english


def test_evidence_reads_in_korean():
    hand = message("hand.name", name="8-ttaeng", korean="8땡")
    did = message("did.die_to", who="a1", hand=hand, bettor="a90", owed=4)
    assert render(did, "ko") == "a1 계정이 8땡 패를 들고 a90 계정의 4칩 레이즈에 다이했습니다"
