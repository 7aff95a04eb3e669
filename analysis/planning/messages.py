"""What a reader must know before trusting a sample size or a fit."""

from analysis.messages import Kind


class PlanningCaveat(Kind):
    DEALS_DIFFER = (
        "The groups are dealt differently in the compared hands, or have other rules. A study that therefore gets no "
        "verdict counts as not significant. Compare a phase whose deals they share."
    )
    SITTINGS = (
        "Each sitting holds one group and shares an effect, but the analysis takes people as independent. Its false "
        'positives then count as power. Remove cluster = "none" from the plan.'
    )
    NO_VERDICT = "Over 5% of the studies gave no verdict, and count as not significant, for: {claims:, }."
    LIBERAL = "Under the matching null, the plan finds too many differences in: {claims:, }."
    BIASED = "The estimate is biased, as leaving, exclusions or stopping early can make it, for: {claims:, }."
    NOT_SIMULATED = "These keys of the plan need real participants, and were left out: {keys:, }."
    NO_TREATMENT = (
        "The design treats all groups alike, so it has no effect to find, and its power is the rate of false "
        "positives. To plan for an effect, give its size, with {option:--effect SIZE}."
    )
    NO_EFFECT = (
        "The design has no clear effect to find, or none in the predicted direction. In a few trial studies, "
        "{effects:; }. Change its traits, or give the smallest effect of interest, with {option:--effect SIZE}."
    )
    ROUGH_SPREAD = (
        "The pilot is small, so its spread is uncertain. With 80% confidence, and more widely for skewed measures, "
        "the size that you need lies between {low:.1f} and {high:.1f} times the one that is shown."
    )
    PILOT_DIFFERENCES = (
        "The design keeps the pilot's group differences, chance included. "
        "Sweep smaller ones before trusting a sample size."
    )
    NOT_RECOVERABLE = "Not recoverable for single participants from these hands (r < {limit}): {traits:, }."
    SIMPLER_MODEL = (
        "The simpler model '{model}' predicts held-out hands as well or better. The design still uses the {used} model."
    )
    OTHER_PLAYER = "The {model} model predicts held-out hands better. To use it, give {option:--player {player}}."
    POOR_FIT = "Outside the range of re-simulated cohorts: {cells:, }."
    ROUGH_INTERVALS = "The sampler did not settle for {count:,} of the participants, who get no intervals{people}."
