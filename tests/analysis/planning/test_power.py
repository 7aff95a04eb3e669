import numpy as np
import pandas as pd
import pytest
import scipy.stats

import analysis
import sim
from analysis.planning import studies, workers
from analysis.planning.judging import Judging
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.sample_sizes import needed
from tests.helpers import design, refusal

SLIPPY = design(groups={"red": {"population": {"slips": 0.5}}, "blue": {}})


def results(source, groups, measures, seed, count, holm=False):
    """The estimates and p-values, as measures by studies."""
    study = sim.load_design(source)
    trial, _ = PlannedTrial(
        study, judging=Judging.of_arguments(study, measures, groups, holm=holm), seed=seed
    ).rehearsed()
    studied = [outcome.verdicts for outcome in trial.outcomes(range(count))]
    columns = ("estimate", "p" if holm else "p_unadjusted")
    return np.array([[[one[claim][name] for one in studied] for claim in trial.claims] for name in columns])


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(studies, "HANDS_IN_A_CHUNK", 300)
    monkeypatch.setattr(workers, "SECONDS_BETWEEN_SAVES", 0)


@pytest.mark.parametrize(("name", "changes"), [("luiss", {}), ("patterns", {}), ("patterns", {"seating": "mixed"})])
@pytest.mark.parametrize("holm", [False, True])
def test_a_study_gets_the_numbers_of_the_real_analysis(name, changes, holm):
    study, measures = sim.load_design(name).changed(changes).with_participants(12), ["moves", "violation_rate"]
    estimates, p = results(study, ["red", "blue"], measures, 4, 2, holm)
    log = sim.simulate(study, 24, seed=4)
    tests = analysis.compare(log[log["participant"].str[-3:].astype(int) > 12], measures, ["permutation"]).tests
    assert p[:, 1].tolist() == tests["p_holm" if holm else "p"].tolist()
    assert estimates[:, 1].tolist() == pytest.approx(tests["estimate"].tolist())


def test_null_gives_five_percent():
    table = analysis.power(
        sim.load_design("null").changed({"phases.training.hands": 1, "phases.test.deals": "two_routes"}),
        7,
        1000,
        hands=12,
    ).table
    assert table["power"].between(0.025, 0.07).all()
    assert table["exaggeration"].isna().all()


def test_the_summary_follows_from_the_studies():
    row = analysis.power(SLIPPY, 6, 200, measures=["violation_rate"]).table.iloc[0]
    (estimates,), (p,) = results(
        sim.load_design(SLIPPY).with_participants(6), ["red", "blue"], ["violation_rate"], 1, 200
    )
    interval = scipy.stats.binomtest((p < 0.05).sum(), 200).proportion_ci(method="wilson")
    assert row[["power", "ci_low", "ci_high"]].tolist() == pytest.approx([(p < 0.05).mean(), *interval])
    assert row["exaggeration"] == pytest.approx(np.abs(estimates[p < 0.05]).mean() / estimates.mean())


def test_sweeps(tmp_path):
    result = analysis.power(
        SLIPPY,
        [12, 4],
        60,
        hands=[4, 12],
        vary={"groups.blue.population.slips": [0.05, 0.5]},
        measures=["violation_rate"],
    )
    power = result.table.set_index(["groups.blue.population.slips", "hands", "participants"])["power"]
    assert power[0.05, 4, 4] < power[0.05, 12, 4] < power[0.05, 12, 12]
    assert power[0.5].max() < 0.2
    assert result.sample_sizes["smallest_swept"].isna().tolist() == [False, False, True, True]
    assert pd.read_csv(result.save(tmp_path) / "power.csv")["power"].tolist() == pytest.approx(power.tolist())
    assert (tmp_path / "figures" / "power.png").stat().st_size > 10_000


@pytest.mark.parametrize("sizes", [[30, 100], [20, 30]])
def test_the_smallest_sample_of_a_z_test(sizes):
    power = scipy.stats.norm.cdf(0.5 * np.sqrt(np.array(sizes) / 2) - 1.959964)
    curve = pd.DataFrame({"participants": sizes, "power": power, "ci_low": power, "studies": 1000})
    assert needed(curve, 0.8, 0.05)["estimate"] == 63


@pytest.mark.usefixtures("small_chunks")
class TestRunning:
    def sweep(self, **options):
        return analysis.power(SLIPPY, [4, 6], 60, **options).table

    def test_workers_do_not_matter(self):
        pd.testing.assert_frame_equal(self.sweep(workers=2), self.sweep(), check_exact=True)

    def test_chunks_do_not_matter(self, monkeypatch):
        small = self.sweep()
        monkeypatch.setattr(studies, "HANDS_IN_A_CHUNK", 10**6)
        pd.testing.assert_frame_equal(small, self.sweep(), rtol=1e-12)

    def test_an_interrupted_sweep_resumes(self, tmp_path, monkeypatch):
        expected, real, calls = self.sweep(), PlannedTrial.totals, []

        def interrupted(trial, chunk):
            if "welch" in trial.judging.plan.tests:  # the first look for an effect, which is not kept
                return real(trial, chunk)
            calls.append((trial.design.participants, chunk))
            if len(calls) == 13:
                raise KeyboardInterrupt
            return real(trial, chunk)

        monkeypatch.setattr(PlannedTrial, "totals", interrupted)
        with pytest.raises(KeyboardInterrupt):
            self.sweep(checkpoints=tmp_path)
        assert len(list(tmp_path.iterdir())) == 1
        pd.testing.assert_frame_equal(self.sweep(checkpoints=tmp_path), expected, check_exact=True)
        assert len(calls) == len(set(calls)) + 1  # only the interrupted chunk ran twice

    def test_a_dask_cluster_that_loses_a_worker(self, monkeypatch):
        from distributed import LocalCluster

        expected, real, lost = self.sweep(), workers.Checkpoint.add, []
        # In this process, which saves seconds of imports. Over TCP, tasks are pickled all the same.
        options = {"host": "127.0.0.1", "protocol": "tcp://", "processes": False}
        options["dashboard_address"] = "127.0.0.1:0"  # a free port, since Dask opens one even without a dashboard
        with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:

            def add_and_lose(checkpoint, *arguments):
                if not lost:
                    lost.append(cluster.workers[0].address)
                    cluster.sync(cluster.scheduler.remove_worker, lost[0], stimulus_id="lost")
                real(checkpoint, *arguments)

            monkeypatch.setattr(workers.Checkpoint, "add", add_and_lose)
            pd.testing.assert_frame_equal(self.sweep(scheduler=cluster.scheduler_address), expected, check_exact=True)
            assert list(cluster.scheduler.workers) == [cluster.workers[1].address]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"participants": 1}, "from 2 to"),
        ({"studies": 0}, "number of studies"),
        ({"participants": 10_000, "studies": 10**6}, "over the limit"),
        ({"alpha": 5}, "alpha is 5"),
        ({"measures": ["regrets"]}, "Did you mean 'regret'?"),
        ({"vary": {"population.slips": [0.1, 7]}}, "7 is out of range"),
        ({"vary": {"population.slip": [0.1]}}, "Did you mean 'slips'?"),
    ],
)
def test_bad_requests_fail_before_any_work(options, words, monkeypatch):
    monkeypatch.delattr(workers.Running, "run")
    assert words in refusal(analysis.power, "luiss", **options)


def test_chosen_deals_beat_random_ones(tmp_path):
    chosen = analysis.choose_deals(sim.load_design("luiss").with_participants(15), 6, effort=0.25)
    gain = chosen.gain.set_index("deals")
    assert gain.loc["chosen", "ci_low"] > gain.loc["random", "ci_high"]
    hands = analysis.hands(sim.simulate(chosen.save(tmp_path / "chosen.toml"), 1))
    assert hands.query("phase == 'test'")["deal"].nunique() == 6


def test_wrong_signs_are_counted_against_the_true_difference():
    slight = design(groups={"red": {"population": {"slips": 0.22}}, "blue": {}})
    for groups, sign in ((["red", "blue"], 1), (["blue", "red"], -1)):
        row = analysis.power(slight, 4, 300, measures=["violation_rate"], groups=groups, alpha=0.4).table.iloc[0]
        (estimates,), (p,) = results(slight, groups, ["violation_rate"], 1, 300)
        assert 0 < row["wrong_sign"] < 0.45
        assert row["wrong_sign"] == pytest.approx(np.mean(sign * estimates[p < 0.4] < 0))


class TestComparedHands:
    """Without a phase named test, all hands are compared: in a plan as in an analysis."""

    STUDY = design(phases=[{"name": "learn", "hands": 10}, {"name": "transfer", "hands": 6}])

    @pytest.fixture
    def analysed(self, monkeypatch):
        counts, real = set(), studies.hands_in

        def counting(*arguments):
            hands = real(*arguments)
            counts.add(tuple(hands[hands["participant"] == hands["participant"].iloc[0]]["phase"]))
            return hands

        monkeypatch.setattr(studies, "hands_in", counting)
        return counts

    @pytest.mark.parametrize(
        ("phase", "expected"), [(None, ("learn", "learn", "transfer")), ("transfer", ("transfer",) * 3)]
    )
    def test_power_analyses_as_many_as_were_asked_for(self, analysed, phase, expected):
        analysis.power(self.STUDY, studies=2, hands=3, phase=phase)
        assert analysed == {expected}

    @pytest.mark.parametrize("phase", [None, "transfer"])
    def test_chosen_deals_are_the_compared_ones(self, analysed, phase, few_random_sets):
        chosen = analysis.choose_deals(self.STUDY, 3, phase=phase, effort=0.01)
        assert set(map(len, analysed)) == {3}
        result = analysis.compare(sim.simulate(chosen.design), ["moves"], ["welch"], phase=phase)
        assert set(result.participants["hands"]) == {3}

    def test_deals_that_set_the_groups_apart_are_not_overwritten_or_compared_in_silence(self):
        study = sim.load_design(self.STUDY).changed({"phases.learn.deals": {"red": "random", "blue": "two_routes"}})
        assert "phase=: learn, transfer" in refusal(analysis.choose_deals, study)
        assert "dealt differently" in repr(analysis.power(study, studies=2))
        assert "dealt differently" not in repr(analysis.power(study, studies=2, phase="transfer"))
