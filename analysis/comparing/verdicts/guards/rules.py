"""Under other rules, even a perfect player would make other moves."""

from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Reason
from analysis.comparing.verdicts.guards.deals import dealt_alike


def guard(contrast: Contrast) -> Reason | None:
    """Withhold the verdict unless the rules drop out of the contrast, or the measure allows for them."""
    same_rules = [(link.a, link.b) for link in dealt_alike(contrast) if not link.match.other_rules]
    if contrast.measure.across_rules or contrast.cancels(same_rules):
        return None
    return Reason.OTHER_RULES
