"""Some deals are harder than others, so cells that had different deals could differ by that alone."""

from analysis.comparing.contrasts import Contrast, Link
from analysis.comparing.messages import Reason


def dealt_alike(contrast: Contrast) -> list[Link]:
    """List the links between cells that had the same deals, or deals drawn alike."""
    matched = [link for link in contrast.links if link.match.found]
    if contrast.skips_unlike_deals:
        return matched
    return [link for link in matched if not link.match.other_deals]


def guard(contrast: Contrast) -> Reason | None:
    """Withhold the verdict unless the difficulty of the deals drops out of the contrast."""
    if contrast.cancels([(link.a, link.b) for link in dealt_alike(contrast)]):
        return None
    if not any(link.match.other_deals for link in contrast.links):
        return Reason.OTHER_HANDS
    return Reason.OTHER_DEALS if contrast.skips_unlike_deals else Reason.UNLIKE_CELLS
