from string import Formatter

import pytest

from fairplay.core.messages.catalog import message, read_words, render


def placeholders(words: dict[str, str]) -> dict[str, set[str]]:
    parts = {key: Formatter().parse(text) for key, text in words.items()}
    return {key: {name for _, name, _, _ in parts[key] if name is not None} for key in words}


@pytest.mark.parametrize("prefix", ["", "console_", "causes_"])
def test_korean_has_every_key_and_placeholder_of_english(prefix):
    english, korean = (placeholders(read_words(prefix + name)) for name in ("en", "ko"))
    if not prefix:
        english["hand.name"] = {"korean"}
    assert korean == english


def test_evidence_reads_in_korean():
    hand = message("hand.name", name="8-ttaeng", korean="8땡")
    did = message("did.die_to", who="a1", hand=hand, bettor="a90", owed=4)
    assert render(did, "ko") == "a1 계정이 8땡 패를 들고 a90 계정의 4칩 레이즈에 다이했습니다"
