import time

from analysis import progress


def test_a_notebook_is_told_the_whole_task_and_not_a_passing_step(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.05)
    said = ""
    with progress.working("Simulating studies"), progress.working("Matching hands"):
        while not said.endswith("\n"):
            time.sleep(0.01)
            said += capsys.readouterr().err
    assert said == "Simulating studies…\n"


def test_a_step_that_has_ended_is_no_longer_shown():
    with progress.working("Simulating studies"):
        with progress.working("Matching hands"):
            assert progress._running[0].step == "Matching hands"
        assert progress._running[0].step == "Simulating studies"
