"""Under other rules, even a perfect player would make other moves."""

from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Reason
from analysis.comparing.verdicts.guards.deals import dealt_alike


def guard(contrast: Contrast) -> Reason | None:
    same_rules = [(link.a, link.b) for link in dealt_alike(contrast) if not link.match.other_rules]
    return None if contrast.measure.across_rules or contrast.cancels(same_rules) else Reason.OTHER_RULES
