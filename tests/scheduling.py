"""This plugin marks the slow tests, and decides how parallel workers share the tests."""

import pytest

# The tests of one folder share these costly fixtures.
_SHARED_IN_A_FOLDER = {"club", "console", "demo_cache", "site"}
# A test is slow if it needs a server, a browser, a scanned site or a large data set.
_SLOW_FIXTURES = {"browser", "club", "console", "demo", "server", "service", "shared"}
_SLOW_FIXTURES |= {"postgres_server", "mariadb_server"}
_SLOW_DATABASES = {"postgres", "postgresql", "mariadb"}
# These files and folders take longest, so they start first and no core is idle at the end.
_LONGEST = ("test_data_sets.py", "durability", "console", "analysis", "detection", "test_town.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    for item in items:
        if _is_slow(item):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    if hasattr(config, "workerinput"):
        slow_groups = {_group(item) for item in items if item.get_closest_marker("slow")}
        items.sort(key=lambda item: _turn(_group(item), slow_groups))


def _is_slow(item: pytest.Item) -> bool:
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    databases = {value for value in parameters if isinstance(value, str)} & _SLOW_DATABASES
    fixtures = _SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ()))
    return bool(databases or fixtures) or item.path.parent.name == "durability"


def _group(item: pytest.Item) -> str:
    """Return the name under which a test goes to one worker with those that share its fixtures."""
    if _SHARED_IN_A_FOLDER.intersection(getattr(item, "fixturenames", ())):
        return item.path.parent.name
    return item.nodeid.partition("::")[0]


def _turn(group: str, slow_groups: set[str]) -> int:
    """Return a group's place in the order: the longest, then the slow ones, then the rest."""
    name = group.rpartition("/")[2]
    if name in _LONGEST:
        return _LONGEST.index(name)
    return len(_LONGEST) + (group not in slow_groups)
