"""Charts of the frames that `fairplay.open` gives. They need the ``notebooks`` extra.

Each function draws on the axes ``ax``, or on new ones if none are given, and returns the axes.
"""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

try:
    from matplotlib import dates, font_manager, pyplot, ticker
    from matplotlib.axes import Axes
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "fairplay.charts needs Matplotlib: install Fairplay with its `notebooks` extra",
        name=error.name,
    ) from None

if TYPE_CHECKING:
    from fairplay.analysis.selfcheck.report import SelfCheck

__all__ = ["calibration", "intervals", "rating_history", "selfcheck", "signals", "use_style"]

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#777777"
_KOREAN_FONTS = (
    *("Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic", "NanumGothic", "Noto Sans KR"),
    *("Noto Sans CJK KR", "Noto Sans CJK JP", "UnDotum", "Baekmuk Dotum", "WenQuanYi Zen Hei"),
)
_MOST_LINES = 10  # Matplotlib's default cycle has this many colours.
_MOST_SEATS = 12  # Larger tables are left out, because pairs grow with the square of the seats.
_FEWEST_IN_BIN = 10


def use_style() -> None:
    """Apply the style of these charts, including a font for Hangul, to all later charts."""
    pyplot.rcParams.update(_style())


def rating_history(history: pd.DataFrame, title: str = "Rating", ax: Axes | None = None) -> Axes:
    """Draw a line for up to ten accounts and games of `Site.history`, and mark resets."""
    with _drawing(title, ax, empty=history.empty) as ax:
        if history.empty:
            return ax
        several_games = history["game"].nunique() > 1
        players = list(history.groupby(["account", "game"]))
        drawn, labels = [], []
        for (account, game), lines in sorted(players, key=lambda p: -len(p[1]))[:_MOST_LINES]:
            times = pd.concat([lines["ended_at"].iloc[:1], lines["ended_at"]])
            ratings = [lines["before"].iloc[0], *lines["rating"]]
            drawn += ax.step(times, ratings, where="post", marker=".", markersize=3)
            labels.append(f"{account} ({game})" if several_games else str(account))
            resets = lines[lines["kind"] == "reset"]
            if not resets.empty:
                colour = drawn[-1].get_color()
                drawn += ax.plot(resets["ended_at"], resets["rating"], "X", ms=10, color=colour)
                labels.append("reset")
        shown = f"{_MOST_LINES} busiest of {len(players)}" if len(players) > _MOST_LINES else None
        ax.legend(drawn, labels, title=shown, loc="upper left", bbox_to_anchor=(1, 1))
        axis: Any = dates  # Matplotlib gives these two classes no types.
        zone = history["ended_at"].dt.tz
        ax.xaxis.set_major_locator(locator := axis.AutoDateLocator(tz=zone))
        ax.xaxis.set_major_formatter(axis.ConciseDateFormatter(locator, tz=zone))
        ax.set_ylabel("rating")
    return ax


def calibration(
    history: pd.DataFrame, title: str = "How well ratings predict", ax: Axes | None = None
) -> Axes:
    """Plot how often the higher rated of two seats finished ahead, against Elo's expectation.

    A tie counts as half. Tables of over twelve seats, and points of under ten pairs, are left out.
    """
    seats = history.loc[history["kind"] == "table", ["table_id", "before", "rank"]]
    seats = seats[seats.groupby("table_id")["rank"].transform("size") <= _MOST_SEATS]
    pairs = seats.merge(seats, on="table_id", suffixes=("", "_other"))
    pairs = pairs[pairs["before"] > pairs["before_other"]]
    expected = 1 / (1 + 10 ** ((pairs["before_other"] - pairs["before"]) / 400))
    actual = ((pairs["rank_other"] - pairs["rank"]).astype(float).clip(-1, 1) + 1) / 2
    bins = pd.DataFrame({"expected": expected, "actual": actual}).groupby(expected // 0.05)
    points = bins.mean().assign(error=1.96 * bins["actual"].sem())[bins.size() >= _FEWEST_IN_BIN]
    with _drawing(title, ax, empty=points.empty) as ax:
        if points.empty:
            return ax
        ax.plot([0.5, 1], [0.5, 1], "--", color=_GREY, label="perfect prediction")
        label = "pairs of seats, with a rough 95% interval"
        ax.errorbar(
            points["expected"], points["actual"], points["error"], fmt="o", capsize=3, label=label
        )
        ax.set(xlabel="chance that Elo gave the higher rated", ylabel="how often they were ahead")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
        ax.legend(loc="upper left")
    return ax


def signals(
    flag: "pd.Series[Any]", title: str = "What each signal adds", ax: Axes | None = None
) -> Axes:
    """Draw what each signal adds to the score of one row of `Site.flags`."""
    labels = [
        textwrap.fill(each["label"] + (f" [{each['basis']}]" if each.get("basis") else ""), 46)
        for each in flag["signals"]
    ]
    weights = [signal["weight"] for signal in flag["signals"]]
    with _drawing(title, ax, height=1.3 + 0.6 * len(labels)) as ax:
        colours = [_ORANGE if weight > 0 else _BLUE for weight in weights]
        ax.bar_label(ax.barh(range(len(labels)), weights, color=colours), fmt="%+.1f", padding=3)
        ax.set_yticks(range(len(labels)), labels)
        ax.axvline(0, color=_GREY, linewidth=1)
        ax.margins(x=0.15)
        ax.invert_yaxis()
        ax.grid(False, axis="y")
        ax.set_xlabel(f"nats of evidence; they add up to the score, {flag['score']:.1f}")
    return ax


def intervals(estimates: pd.DataFrame, title: str = "", ax: Axes | None = None) -> Axes:
    """Draw a point for each row's ``value``, with a line from its ``low`` to its ``high``."""
    with _drawing(title, ax, empty=estimates.empty) as ax:
        if estimates.empty:
            return ax
        places = np.arange(len(estimates))
        ax.vlines(places, estimates["low"], estimates["high"], _BLUE, alpha=0.35, linewidth=6)
        ax.plot(places, estimates["value"], "o", color=_BLUE, clip_on=False)
        step = len(places) // 25 + 1
        labels = [str(label) for label in estimates.index[::step]]
        slanted = len(labels) * max(map(len, labels)) > 80
        slant, end = (40, "right") if slanted else (0, "center")
        ax.set_xticks(places[::step], labels, rotation=slant, ha=end, rotation_mode="anchor")
        ax.set(xlim=(-0.5, len(places) - 0.5), xlabel=estimates.index.name)
        ax.set_ylim(bottom=min(0, estimates["low"].min()))
        ax.grid(False, axis="x")
    return ax


def selfcheck(
    check: "SelfCheck", title: str = "Planted cheats caught", ax: Axes | None = None
) -> Axes:
    """Plot the share of planted cheats that were caught, by the number of altered decisions."""
    shares = check.misses.query("by == 'bent'")
    bands = sorted(set(shares["group"]), key=lambda band: int(band.strip("+").split("-")[0]))
    with _drawing(title, ax, empty=shares.empty) as ax:
        if shares.empty:
            return ax
        for number, (family, own) in enumerate(shares.groupby("family")):
            places = own["group"].map(bands.index) + 0.04 * (number - 3.5)
            errors = own["share"] - own["low"], own["high"] - own["share"]
            label = str(family).replace("_", " ")
            ax.errorbar(places, own["share"], errors, marker="o", capsize=3, label=label)
        ax.set_xticks(range(len(bands)), bands)
        ax.set(xlabel="decisions bent", ylabel="caught, with a 95% interval", ylim=(-0.03, 1.03))
        ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        ax.legend(loc="upper left")
    return ax


def _style() -> Any:
    installed = set(font_manager.get_font_names())
    return {
        # Matplotlib takes each letter from the first font that has it.
        "font.family": ["DejaVu Sans", *(name for name in _KOREAN_FONTS if name in installed)],
        "text.parse_math": False,  # A player's name may hold dollar signs.
        "figure.figsize": (8, 4),
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.axisbelow": True,
        "axes.grid": True,
        "grid.alpha": 0.3,
        "legend.frameon": False,
    }


@contextmanager
def _drawing(
    title: str, ax: Axes | None, *, height: float = 4, empty: bool = False
) -> Iterator[Axes]:
    # `rc_context` is not used, because it restores every setting. That includes one which a
    # notebook's backend makes when the first figure is created, and without which no later figure
    # is shown.
    style = _style()
    own: Any = {key: pyplot.rcParams[key] for key in style}
    pyplot.rcParams.update(style)
    try:
        ax = ax or pyplot.subplots(figsize=(8, height))[1]
        ax.set_title(title)
        if empty:
            ax.text(0.5, 0.5, "Too little to draw", ha="center", color=_GREY)
            ax.set_axis_off()
        yield ax
    finally:
        pyplot.rcParams.update(own)
