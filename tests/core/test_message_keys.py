"""Every key of the message catalog is one that the code can emit."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

import fairplay
from fairplay.core.messages.catalog import read_words
from fairplay.store.influxes import Channel

PACKAGE = Path(fairplay.__file__).parent


def words_and_patterns(path: Path) -> tuple[set[str], set[str]]:
    """Return a module's strings and enum members, and a pattern for each f-string like a key."""
    words, patterns = set(), set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Constant(value=str(text)):
                words.add(text)
            case ast.ClassDef(bases=[ast.Name(id=base)]) if base.endswith("Enum"):
                members = (line.targets[0] for line in node.body if isinstance(line, ast.Assign))
                words.update(member.id.lower() for member in members)
            case ast.JoinedStr(values=[ast.Constant(value=str(start)), *_]) if re.fullmatch(
                r"[a-z_]+[._][a-z_]*", start
            ):
                parts = (getattr(part, "value", None) for part in node.values)
                patterns.add("".join(re.escape(p) if type(p) is str else r"(\w+)" for p in parts))
    return words, patterns


def unused(keys) -> list[str]:
    """Return the keys that no source names, either whole or as the result of an f-string.

    The values of an f-string must be words of its own package, or of the policy.
    """
    words, patterns = defaultdict(set), defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        if "migrations" not in path.parts:
            package = path.relative_to(PACKAGE).parts[0]
            own_words, own_patterns = words_and_patterns(path)
            words[package] |= own_words
            patterns[package] |= own_patterns
    policy, _ = words_and_patterns(PACKAGE / "core" / "policy.py")
    every_word = set().union(*words.values())
    templates = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.html"))
    formats = templates + " ".join([*read_words("en").values(), *every_word])

    def can_build(text: str, package: str) -> bool:
        matches = filter(None, (re.fullmatch(pattern, text) for pattern in patterns[package]))
        return any(all(is_word(value, package) for value in found.groups()) for found in matches)

    def is_word(text: str, package: str) -> bool:
        stem, _, ending = text.rpartition("_")
        is_joined = {stem, f"_{ending}"} <= words[package]
        return text in words[package] or text in policy or is_joined or can_build(text, package)

    def is_used(key: str) -> bool:
        section, _, name = key.partition(".")
        if section in ("one", "many"):
            return f":#{name}}}" in formats
        if key == "stored.text":  # Only a migration writes this one.
            return True
        if section == "refusal":  # Any package raises these, by the name alone.
            return name in every_word
        if section in ("kind", "signal_category", "signal_category_hint"):  # Data names these.
            return name in every_word
        if key.startswith("health.quarantined_"):
            return name.removeprefix("quarantined_") in list(Channel)
        if f'phrase("{section}", "{name}")' in templates:
            return True
        is_named = key in every_word or f'"{key}"' in templates
        return is_named or any(can_build(key, package) for package in list(patterns))

    return [key for key in keys if not is_used(key)]


@pytest.mark.slow
def test_the_catalog_has_no_key_that_nothing_emits():
    made_up = ["when.never", "summary.absent", "one.unicorn", "refusal.unheard_of"]
    assert unused([*read_words("en"), *made_up]) == made_up
