import gc
import os
from unittest.mock import patch

os.environ["MPLBACKEND"] = "Agg"
# Each pytest worker has a core; threads on top of that only contend.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import joblib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import analysis
import sim
from analysis.api import demo
from analysis.figures import chart
from analysis.planning import deal_search, plan_power
from analysis.planning.fitting import checks, hierarchy
from sim.support.text_type import TEXT
from tests.blank_figures import save_blank
from tests.helpers import CLEAN, FACTORIAL, WORKED

gc.set_threshold(100_000)  # as the command line does
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=250)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_collection_modifyitems(items):
    """The browsers mostly wait, so they go first, while the other workers have enough to compute."""
    items.sort(key=lambda item: not item.path.name.startswith("test_browser"))


@pytest.fixture(autouse=True)
def closed_figures():
    """A test that fails must not leave its figures to the next one."""
    yield
    plt.close("all")


@pytest.fixture(scope="session", autouse=True)
def draft_figures():
    """Most of a report's time goes into its figures' files, which few tests open. Those ask for `print_figures`."""
    for_print = {"DPI": chart.DPI, "USUAL_FORMATS": chart.USUAL_FORMATS}
    with patch.multiple(chart, DPI=50, USUAL_FORMATS=("png",)):
        yield for_print


@pytest.fixture
def print_figures(draft_figures):
    with patch.multiple(chart, **draft_figures):
        yield


@pytest.fixture
def blank_figures(monkeypatch):
    monkeypatch.setattr(chart.Chart, "save", save_blank)


@pytest.fixture(scope="module")
def small_recovery():
    """Every fit ends by recovering 150 known players, which takes longer than a test's own pilot."""
    with patch.object(checks, "RECOVERY_PARTICIPANTS", 30):
        yield


@pytest.fixture
def rough_fits(small_recovery, monkeypatch):
    """For a test that needs no intervals, half the rounds of fitting are enough."""
    monkeypatch.setattr(hierarchy, "ROUNDS", 5)


@pytest.fixture(scope="session", autouse=True)
def small_demo():
    """The demo finds its true differences in 3,000 people a group, which takes longer than its own study."""
    with patch.object(demo, "LARGE_COHORT", 40):
        yield


@pytest.fixture
def few_large_cohorts(monkeypatch):
    """Power under a plan first finds the true effects, which takes longer than a test's own studies."""
    monkeypatch.setattr(plan_power, "LARGE_COHORTS", 4)
    monkeypatch.setattr(plan_power, "TIMES_A_STUDY", 10)


@pytest.fixture
def few_random_sets(monkeypatch):
    """A search for deals ends by judging 60 sets, which takes longer than a test's own search."""
    monkeypatch.setattr(deal_search, "RANDOM_SETS", 2)


@pytest.fixture(scope="session")
def computed_once(tmp_path_factory, worker_id):
    """Like `functools.cache`, for all workers of this run together."""
    folder = tmp_path_factory.getbasetemp()
    return joblib.Memory(folder if worker_id == "master" else folder.parent, verbose=0).cache


@pytest.fixture
def worked():
    """The worked example as text cells, to be rewritten in other forms."""
    return pd.read_csv(WORKED, dtype=TEXT)


@pytest.fixture(scope="session")
def luiss():
    return sim.simulate("luiss", participants=8, seed=1)


@pytest.fixture(scope="session")
def result(luiss):
    return analysis.compare(luiss)


@pytest.fixture
def saved(tmp_path):
    """Saves a DataFrame or a text as a file, and returns its path."""

    def save(content, name="log.csv", encoding="utf-8"):
        text = content.to_csv(index=False, lineterminator="\n") if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def clean():
    """Counts of 6 red and 6 blue people, with two hands each."""
    return pd.read_csv(CLEAN)


@pytest.fixture(scope="session")
def seated():
    """Synthetic and unbalanced: training × pay between 39 people, and phase × clock within them. Each `sitting` got
    one treatment.
    """
    return analysis.load(FACTORIAL / "moves.csv", people=FACTORIAL / "people.csv")


@pytest.fixture(scope="session")
def study():
    """The same without the sittings."""
    return analysis.load(FACTORIAL / "moves.csv", people=pd.read_csv(FACTORIAL / "people.csv").drop(columns="sitting"))
