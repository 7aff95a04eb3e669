"""Interactive pieces for notebooks. Each function returns a widget; leave it as a cell's last line."""

from analysis.widgets.patterns import play_patterns, replay_patterns
from analysis.widgets.planner import plan_study
from analysis.widgets.target_the_two import play, replay

__all__ = ["plan_study", "play", "play_patterns", "replay", "replay_patterns"]
