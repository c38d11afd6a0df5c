"""This module presents the results of a self-check, in figures and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from fairplay.analysis.selfcheck.alterations import SUPERUSER
from fairplay.analysis.selfcheck.misses import TABLE_BANDS

_BENT_BANDS = 1, 5, 10, 20, 40  # The fewest changed decisions in each band of the report.
_SCORE_BANDS = 0, 10, 20, 40  # The lowest score in each band of the report.
_LEAST_SKILL = 0.05  # A model that reduces the log-loss by a smaller share has learned nothing.
_MOST_GAP = 0.05  # A model whose chances are further off than this is badly calibrated.
_UNLIKELY = 0.01  # The p-value below which a count of false flags is reported as trouble.
_Z = 1.96  # The normal quantile for a 95% interval.


@dataclass(frozen=True, eq=False, repr=False)
class SelfCheck:
    """The results of `Site.selfcheck`. The object prints as sentences.

    ``flags`` counts the site's flags on partner play. ``false_flags`` has a row for each test, with
    its ``pairs``, how many of them were ``queued``, and how many false flags the setting
    ``promised``. ``planted`` has a row for each planted cheat, and ``judged`` has one for each flag
    that moderators decided. ``model_skill`` and ``model_gap`` are None where there is too little
    play to learn from.
    """

    flags: int
    false_flags: pd.DataFrame
    planted: pd.DataFrame
    judged: pd.DataFrame
    model_skill: float | None
    model_gap: float | None

    @property
    def misses(self) -> pd.DataFrame:
        """The share caught in each family: by strength, by tables and by changed decisions."""
        planted = self.planted
        groups = {
            "strength": planted["strength"].map("{:.0%}".format),
            "tables": _bands(planted["tables"], TABLE_BANDS),
            "bent": _bands(planted["bent"], _BENT_BANDS),
        }
        parts = (
            _shares(planted["caught"], planted["family"], group.rename("group")).assign(by=by)
            for by, group in groups.items()
        )
        found = pd.concat(parts, ignore_index=True).rename(columns={"hits": "caught"})
        return found[["by", "family", "group", "of", "caught", "share", "low", "high"]]

    @property
    def verdicts(self) -> pd.DataFrame:
        """The share of judged flags that were upheld: by kind, and by score."""
        judged = self.judged
        groups = {"kind": judged["kind"], "score": _bands(judged["score"].clip(0), _SCORE_BANDS)}
        parts = (
            _shares(judged["upheld"], g.rename("group")).assign(by=by) for by, g in groups.items()
        )
        found = pd.concat(parts, ignore_index=True).rename(columns={"hits": "upheld"})
        return found[["by", "group", "of", "upheld", "share", "low", "high"]]

    @property
    def problems(self) -> list[str]:
        """The signs that flags based on players' moves cannot be trusted on this site."""
        found = []
        if self.model_skill is not None and self.model_skill < _LEAST_SKILL:
            found.append("The model of ordinary play predicts little or nothing.")
        if self.model_gap is not None and self.model_gap > _MOST_GAP:
            found.append(f"The model's chances are off by {self.model_gap:.0%} on average.")
        for row in self.false_flags.to_dict("records"):
            if row["queued"] > 1 and pdtrc(row["queued"] - 1, row["promised"]) < _UNLIKELY:
                found.append(f"With {row['test']}, far too many pairs are queued.")
        return found

    def __repr__(self) -> str:
        return "\n\n".join(" ".join(part) for part in self._paragraphs())

    def _paragraphs(self) -> Iterator[list[str]]:
        if self.model_skill is None:
            yield [
                "There is too little play with moves to learn from, so neither false flags nor"
                " misses can be estimated. Flags on results alone and on links are not checked."
            ]
        else:
            checked = "No sign of trouble." if len(self.planted) else "Too few pairs to check."
            yield ["Trouble:", *self.problems] if self.problems else [checked]
            yield list(self._on_false_flags())
            yield list(self._on_misses())
        yield list(self._on_decisions())

    def _on_false_flags(self) -> Iterator[str]:
        promised = self.false_flags["promised"].iloc[0]
        yield f"False flags. The site has {self.flags:,} flags on partner play,"
        yield f"and its setting expects at most {promised:.2f} to be false."
        for row in self.false_flags.to_dict("records"):
            yield "With {test}, {queued:,} of {pairs:,} pairs would be queued.".format_map(row)
        yield (
            "This cannot show an honest habit that two friends have only with each other, nor"
            " errors in flags on results, links or sandbagging."
        )

    def _on_misses(self) -> Iterator[str]:
        is_alone = self.planted["family"] == SUPERUSER
        pairs, alone = self.planted[~is_alone], self.planted[is_alone]
        yield f"Misses. Cheating was planted into real pairs' play {len(pairs):,} times."
        bent, caught = pairs["bent"], pairs["caught"]
        for which, words in (
            (bent < 10, "under 10"),
            (bent.between(10, 19), "10 to 19"),
            (bent >= 20, "20 or more"),
        ):
            if which.any():
                yield f"With {words} decisions bent,"
                yield f"{caught[which].mean():.0%} of {which.sum():,} were caught."
        busy = alone.loc[alone["bent"] >= _BENT_BANDS[-1], "caught"]
        if len(busy):
            yield f"Of {len(busy):,} planted superusers that bent {_BENT_BANDS[-1]} decisions or"
            yield f"more, {busy.mean():.0%} were caught."
        yield (
            "This cannot show how many cheat here, nor schemes unlike those that were planted."
            " Each pair is judged alone, so rings are caught more often."
        )

    def _on_decisions(self) -> Iterator[str]:
        upheld = self.judged["upheld"]
        if not len(upheld):
            yield "Verdicts. Moderators have not decided on any flag yet."
            return
        yield f"Verdicts. Moderators upheld {upheld.sum():,} of {len(upheld):,} flags."
        yield "They saw the score and may err too, so this shows agreement and not truth."


def _bands(values: "pd.Series[float]", least: Sequence[int]) -> "pd.Series[str]":
    """Return the name of each value's band. ``least`` has the lowest value of each band."""
    names = [f"{low}-{high - 1}" for low, high in pairwise(least)] + [f"{least[-1]}+"]
    return pd.cut(values, [*least, np.inf], right=False, labels=names)


def _shares(hits: "pd.Series[bool]", *by: "pd.Series[str]") -> pd.DataFrame:
    """Return the share of hits in each group, with Wilson's 95% interval."""
    found = hits.groupby(list(by), observed=True).agg(of="size", hits="sum").reset_index()
    count, share = found["of"], found["hits"] / found["of"]
    middle = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2) / (1 + _Z**2 / count)
    low, high = (middle - half).clip(0, share), (middle + half).clip(share, 1)
    return found.assign(group=found["group"].astype("str"), share=share, low=low, high=high)
