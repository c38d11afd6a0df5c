import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from fairplay import charts
from tests.support import missing

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # Such as a missing glyph.


@pytest.fixture(autouse=True)
def closed_afterwards():
    yield
    pyplot.close("all")


def draw(ax):
    ax.figure.savefig(io.BytesIO())
    return [text.get_text() for text in ax.findobj(pyplot.Text)]


def test_a_reset_is_marked_and_any_account_is_named_as_it_is(demo):
    reset = demo.history().query("kind == 'reset'")["account"].head(1)
    texts = draw(charts.rating_history(demo.history(account=reset).assign(account=r"_a$\b$")))
    assert {"reset", r"_a$\b$"} <= set(texts)


def test_hangul_is_drawn_with_a_korean_font():
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", "NanumGothic"]):
        missing("the font NanumGothic is not installed")
    estimates = pd.DataFrame({"value": 2, "low": 1, "high": 3}, index=["민준", "서연"])
    assert {"민준", "서연", "섯다"} <= set(draw(charts.intervals(estimates, "섯다")))


def test_results_that_follow_elo_lie_on_the_diagonal():
    wins = np.arange(110) < 100  # A lead of 400 points means odds of 10 to 1.
    sides = [(1900, 2 - wins), (1500, 1 + wins)]
    history = pd.concat(
        pd.DataFrame({"kind": "table", "table_id": range(110), "before": before, "rank": rank})
        for before, rank in sides
    )
    points = charts.calibration(history).containers[0].lines[0].get_xydata()
    assert points.tolist() == [pytest.approx([10 / 11, 10 / 11])]


def test_the_bars_of_a_flag_add_up_to_its_score(demo):
    flag = demo.flags().iloc[0]
    assert sum(charts.signals(flag).containers[0].datavalues) == pytest.approx(flag["score"])


@pytest.mark.parametrize("chart", [charts.rating_history, charts.calibration, charts.intervals])
def test_an_empty_frame_draws_a_note(demo, chart):
    assert "Too little to draw" in draw(chart(demo.history(account="nobody")))
