"""What a reader must know before trusting a sample size or a fit."""

from analysis.messages import Kind


class PlanningCaveat(Kind):
    DEALS_DIFFER = (
        "The groups are dealt differently in the compared hands, so this power includes what the deals alone "
        "do, and an analysis will give no verdict on those hands. Compare a phase whose deals they share."
    )
    PILOT_DIFFERENCES = (
        "The design keeps the pilot's group differences, chance included. "
        "Sweep smaller ones before trusting a sample size."
    )
    NOT_RECOVERABLE = "Not recoverable for single participants from these hands (r < {limit}): {traits:, }."
    SIMPLER_MODEL = (
        "The simpler model '{model}' predicts held-out hands as well or better. The design still uses the habit model."
    )
    POOR_FIT = "Outside the range of re-simulated cohorts: {cells:, }."
    ROUGH_INTERVALS = "The sampler did not settle for {names:, }, whose intervals are rough."
