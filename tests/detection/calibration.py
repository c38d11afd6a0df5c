"""Compare the probabilities that flags state with a simulated site's truth."""

from bisect import bisect

# The lower ends of the bands that the console puts into words.
BANDS = 0.0, 0.5, 0.8, 0.95


def guilt_by_band(flags, truth):
    """Return, for each band, whether each member stated in it is guilty of what its flag says.

    That takes an accomplice, or a second account, in the same flag.
    """
    found = {band: [] for band in BANDS}
    for flag in flags:
        is_link, accounts = flag["kind"] == "multi_account", set(flag["accounts"])
        cheats = (group["accounts"] for group in (*truth["cheats"], *truth.get("loners", ())))
        groups = [accounts & set(group) for group in (truth["people"] if is_link else cheats)]
        guilty = set().union(*(each for each in groups if len(each) >= min(len(accounts), 2)))
        for member in flag["members"]:
            if member["probability"] is not None:
                band = BANDS[bisect(BANDS, member["probability"]) - 1]
                found[band].append(member["account"] in guilty)
    return found


def overstated_bands(flags, truth):
    """Return the bands in which a smaller share is guilty than the band's lower end promises."""
    found = guilt_by_band(flags, truth)
    assert found[BANDS[-1]], "no member was stated to be very likely"
    return {band: (sum(own), len(own)) for band, own in found.items() if sum(own) < band * len(own)}
