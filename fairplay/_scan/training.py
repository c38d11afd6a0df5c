"""Which tables the model of honest play may learn from. They change in steps, so that most nights
find it learned already."""

import numpy as np

from fairplay._detect import priors
from fairplay._detect.data.site import SiteArrays
from fairplay._detect.stats.arrays import Ints

_PARTS = 4  # Of a sliding window. The model is learned again whenever one has passed.


def choose_training_pool(
    site: SiteArrays, learned_row: int = 0, sliding: tuple[int, int] | None = None
) -> int:
    """Set the site's pool, and give the last stored row that may be in it.

    ``learned_row`` is the same of the last scan: a table that has come late since then waits for
    the next step. ``sliding`` is the start and length of a window that has left tables behind.
    """
    pool, rows = site.with_moves, site.tables["row"].to_numpy()
    if sliding and len(pool) > priors.LEARNS_FROM_ALL:
        part = sliding[1] // _PARTS
        first = -(-sliding[0] // part) * part
        ends = site.tables["ended_at"].to_numpy("datetime64[us]").astype(np.int64)[pool]
        inside = pool[(ends >= first) & (ends < first + (_PARTS - 1) * part)]
        pool = inside if 2 * len(inside) > priors.LEARNS_FROM_ALL else pool
    (latest, step), (known, known_step) = (
        _oldest(site, each) for each in (pool, pool[rows[pool] <= learned_row])
    )
    site.training_pool = known if step == known_step else latest
    return learned_row if step == known_step else int(rows.max())


def _oldest(site: SiteArrays, pool: Ints) -> tuple[Ints, list[int]]:
    """The tables up to the last step of growth, or of doubling in a rare kind; and those steps."""
    count, kinds = len(pool), site.kind[pool]
    if count > priors.LEARNS_FROM_ALL:
        growths = int(np.log(count / priors.LEARNS_FROM_ALL) / np.log(priors.GROWTH))
        count = int(priors.LEARNS_FROM_ALL * priors.GROWTH**growths)
    steps = [count]
    for kind in np.unique(kinds):
        own = np.flatnonzero(kinds == kind)[: priors.LEARNS_FROM_ALL]
        if len(own) >= priors.FEWEST_OF_A_KIND:
            steps.append(1 << len(own).bit_length() - 1)
            count = max(count, own[steps[-1] - 1] + 1)
    return pool[:count], steps
