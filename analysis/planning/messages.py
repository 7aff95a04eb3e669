"""What a reader must know before trusting a sample size or a fit."""

from analysis.messages import Kind


class PlanningCaveat(Kind):
    WHOLE_UNITS = "People come in units of about {step}, so the sizes {sizes:, } were rounded to whole units."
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
    BIASED = (
        "The estimate is biased, as leaving, a time limit, exclusions or stopping early can make it, for: {claims:, }."
    )
    NOT_SIMULATED = "These keys of the plan need real participants, and were left out: {keys:, }."
    LIMITS_DIFFER = (
        "The groups have different time limits. Hands that are cut off are completed from the others, which can hide "
        "a difference or feign one. Give a {option:--plan}, and we also show the bias and the false positives."
    )
    BROWSER_ONLY = (
        "These keys of the design can end someone's game in a browser, but no simulated player meets them: {keys:, }. "
        "Recruit more people to make up for those whom you expect to lose in this way."
    )
    EFFECT_AFTER_COMPLETING = (
        "{percent:.1f}% of the compared hands are unfinished, and the effect was added after they had been completed. "
        "Completing pulls the groups together, so a real difference of that size would be found less often. To allow "
        "for that, build the effect into the design's traits, and leave {option:--effect SIZE} out."
    )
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
    RIVAL_PREFERRED = (
        "Your player {name} is preferred to ours. A design cannot hold code, so the fitted design still has the player "
        "{player}. To plan with yours, give it to power, as player=."
    )
    RIVAL_AT_AN_END = (
        "The estimate of {name}'s parameter {parameter} lies at an end of its range, {low:g} to {high:g}. If values "
        "beyond that end make sense, widen the range and fit again, because the model may then do better."
    )
    UNFINISHED_PILOT = (
        "{percent:.1f}% of the pilot's hands are unfinished. A log does not say what time limit it had, so the design "
        "has none. If the pilot had one, add it as hand_seconds."
    )
    POOR_FIT = "Outside the range of re-simulated cohorts: {cells:, }."
    ROUGH_INTERVALS = "The sampler did not settle for {count:,} of the participants, who get no intervals{people}."
