import analysis
import sim
from analysis import widgets
from tests.helpers import WORKED, design


def parts(widget, kind):
    own = [widget] if type(widget).__name__ == kind else []
    return own + [part for child in getattr(widget, "children", ()) for part in parts(child, kind)]


def press(widget, *labels):
    for label in labels:
        next(button for button in parts(widget, "Button") if button.description == label).click()
    return parts(widget, "HTML")[-1].value


def test_stepping_through_a_hand():
    widget = widgets.replay(analysis.load(WORKED))
    who, hand = parts(widget, "Dropdown")
    before = parts(widget, "Image")[0].value
    who.value, hand.value = "044", 3
    assert "Move 1: Color chose Pass. Best: Target. Regret: 2." in press(widget)
    assert parts(widget, "Image")[0].value != before
    assert "Solved in 3 moves" in press(widget, *["Next"] * 5)


def test_playing_a_hand():
    widget = widgets.play("4C 2C 3H 4H 3C 2H")
    assert "Refused: Color and Number never exchange" in press(widget, "Number")
    assert "Solved in 4 moves. Par 4, optimal 4, your regret 0." in press(
        widget, "DownColor", "DownNumber", "Pass", "Target"
    )
    assert "Bring 2♥" in press(widget, "New deal")


def test_replaying_patterns_ends_with_the_score():
    log = sim.simulate("patterns", 2, player="greedy")
    widget, first = widgets.replay_patterns(log), analysis.hands(log).iloc[:2]
    parts(widget, "IntSlider")[0].value = 10**3
    assert f"Four sets for {first.query('won')['participant'].item()}: {first['points'].sum()} points" in press(widget)


def test_the_computer_answers_in_patterns():
    widget = widgets.play_patterns(seed=1)
    said = [
        press(widget, *(button.description for button in parts(widget, "Button")[at : at + 2])) for at in (0, 1, 2, 3)
    ]
    assert all("You: " in text for text in said)
    assert any("Computer: " in text for text in said)


def test_the_sliders_reach_the_simulation():
    widget = widgets.plan_study(design())
    size, _, studies = parts(widget, "IntSlider")
    size.value, studies.value = 8, 20
    before = press(widget, "Estimate power")
    slider = next(slider for slider in parts(widget, "FloatSlider") if slider.description == "red: slips")
    slider.value = slider.max
    assert "20 synthetic studies" in before
    assert press(widget, "Estimate power") != before


def test_an_estimate_is_marked_once_its_settings_change_and_can_be_cancelled():
    widget = widgets.plan_study(design(groups={"a": {}, "b": {}, "c": {}}), groups=["c", "a"])
    size, _, studies = parts(widget, "IntSlider")
    size.value, studies.value, status = 4, 20, parts(widget, "HTML")[-2]
    estimate = press(widget, "Estimate power")
    assert status.value == ""
    size.value = 6
    assert "settings have changed" in status.value
    parts(widget, "FloatProgress")[0].observe(lambda _: press(widget, "Cancel"), "value")
    assert press(widget, "Estimate power") == estimate
    assert status.value.startswith("Cancelled. <strong>The settings have changed")


def test_what_the_sliders_hold_is_saved_as_a_design(tmp_path):
    widget = widgets.plan_study("reminder")
    slider = next(slider for slider in parts(widget, "FloatSlider") if slider.description == "red: slips")
    steps = (0.05 - slider.min) / slider.step
    assert abs(steps - round(steps)) < 1e-6  # the browser rounds what is typed to a step
    slider.value, parts(widget, "IntSlider")[1].value = 0.05, 10
    parts(widget, "Text")[-1].value = str(tmp_path / "mine.toml")
    press(widget, "Save as a design")
    saved = sim.load_design(tmp_path / "mine.toml")
    assert (saved.groups["red"].population["slips"].median, saved.hands_compared) == (0.05, 10)
    press(widget, "Save as a design")
    assert "No file is replaced" in parts(widget, "HTML")[-2].value


def test_the_sliders_reach_0_and_odd_sizes_and_their_fields_take_a_decimal_comma():
    widget = widgets.plan_study("luiss")
    habit = next(slider for slider in parts(widget, "FloatSlider") if slider.description == "red: habit")
    field = parts(widget, "Text")[parts(widget, "FloatSlider").index(habit)]
    field.value = "0,5"
    assert (habit.value, habit.min, parts(widget, "IntSlider")[0].step) == (0.5, 0, 1)
    field.value = "much"
    assert (habit.value, field.value) == (0.5, "0.5")
    assert "cannot be much" in parts(widget, "HTML")[-2].value


def test_the_strip_follows_the_chosen_hand_and_the_cards_are_the_buttons():
    widget = widgets.replay(analysis.load(WORKED))
    before, parts(widget, "Dropdown")[1].value = parts(widget, "Image")[1].value, 2
    assert parts(widget, "Image")[1].value != before
    widget = widgets.play("4C 2C 3H 4H 3C 2H")
    press(widget, "Up")
    classes = {card.description: set(card._dom_classes) for card in parts(widget, "Button")}
    assert classes["Up"] == {"ttt-card", "ttt-4C"}
    assert classes["Number"] == {"ttt-card", "ttt-3H", "ttt-active"}
    assert classes["Color"] == {"ttt-card", "ttt-covered"}
