"""Why groups may not be comparable, and what a reader must know before trusting a comparison."""

from analysis.messages import Kind


class Obstacle(Kind):
    """Why two groups cannot be compared in a measure."""

    NOT_IN_LOG = "the log does not give this measure"
    NO_VALUES = "a group has no value of this measure"
    OTHER_DEALS = "the groups played different deals, which alone could make them differ"
    OTHER_RULES = "they played under different rules, which would change this measure for a perfect player too"
    OTHER_HANDS = "the groups have no hand in common that gives this measure"
    OTHER_ORDER = "the groups played the deals in different orders, and this measure depends on the order"
    UNLIKE_CELLS = "the compared cells were played on different deals, which alone could make them differ"
    OTHER_TRAINING = "the groups were trained on different routes, so this is another quantity in each"


class Failure(Kind):
    """Why a test gives no p that a verdict could rest on."""

    NO_SPREAD = "the values do not vary enough for a test"
    NOT_CONVERGED = "the model did not converge"
    SEPARATED = "the outcome is always 0, or always complete, in some cell, so the estimate has no limit"
    HANDS_AS_INDEPENDENT = "the model takes hands as independent that are not"


class Exclusion(Kind):
    LISTED = "listed participants"
    QUICK_HANDS = "hands of under {bound:g} s"
    SLOW_HANDS = "hands of over {bound:g} s"
    FEW_HANDS = "participants with under {count} hands"


class Caveat(Kind):
    DEPARTS = "This analysis departs from {plan} in: {keys:, }."
    NO_DEALS = "The log has no deals, so each hand number is taken to be the same deal for everyone."
    OTHER_DEALS = (
        "Groups {pair: and } played different deals in the compared hands, so they are described and get no verdict. "
        "Compare a phase whose deals they share."
    )
    OTHER_RULES = (
        "Groups {pair: and } played under different rules. They get a verdict only on measures that those leave alone "
        "in perfect play, such as regret and violations, and a difference may be what the rules do."
    )
    POOLED_RULES = (
        "The compared hands pool {count} sets of rules. To keep them apart, name a phase with {option:--phase}."
    )
    SOME_OTHER_DEALS = (
        "Groups {pair: and } played different deals in {count} of the compared hands. "
        "Their verdicts rest on the other {kept}; the plain tests do not."
    )
    OTHER_HANDS = "Groups {pair: and } have no hand number in common, so they are described and get no verdict."
    OTHER_ORDER = "Groups {pair: and } played the same deals in different orders. A difference may come from the order."
    UNEQUAL_LEAVING = "The groups differ in how many stopped early ({counts:, }), so those who stayed may differ too."
    UNEQUAL_COMPLETION = (
        "The groups differ in their share of unfinished hands, and a mean over solved hands flatters the group "
        "that gave up more. Read it beside `completion`."
    )
    SAME_HANDS = (
        "Not everyone {verb} the same hands, so the verdicts compare the groups hand by hand (the test "
        "`same_hands`), and the plain tests stand beside them. This cannot allow for leaving that depends on how "
        "someone would have played."
    )
    PRACTICE_LEFT_OUT = (
        "The hands of {phases:quoted and } are taken for practice, and are not compared. "
        "To include them, use {option:--phase all}."
    )
    POOLED_PHASES = (
        "No phase is named test, so the phases {phases:quoted and } are pooled. If one is practice, that changes the "
        "results: choose the phase to compare with {option:--phase NAME}."
    )
    THOUSANDS = "In the column {name:quoted}, the {mark} was read as marking thousands: {example} is {value:g}."
    MISSING_CODE = (
        "The column {name:quoted} has the value {code:g}, far from all others, and it was used as a number. "
        "If it is a code for a missing value, use {option:--missing {code:g}}."
    )
    MERGED_LABELS = "In the column {name:quoted}, {labels:quoted and } were read as one label."
    OTHER_LEVELS = "These levels of {name:quoted} are not among those given, and are left out: {levels}."
    NUMBERED_LABELS = (
        "The column {name:quoted} has the values {numbers}, which may be labels. "
        "Write factor({name}) if they are, or numeric({name}) for a slope."
    )
    TAKEN_AS_SLOPE = "{question} It was taken as a slope."
    NO_LEVEL = "Hands without a value of {name:quoted} are left out, for {count:,} of the participants: {names}."
    ONE_GROUP = (
        "The log has only the group {group:quoted}, so no groups are compared. If it should have more, add their "
        "logs, or name the right column with {option:--by COLUMN}."
    )
    LACKS_A_LEVEL = (
        "The ANOVA of {measure} leaves out {count:,} of the {units}, for lack of a value in {level}: {names}."
    )
    LACKS_A_CONDITION = (
        "The tests of {level} leave out {count:,} of the participants, for lack of a hand in it: {names}."
    )
    NOT_IN_LOG = "The log does not give {names: or }, so there is no ANOVA of that."
    FIXED_ORDER = (
        "Everyone played {earlier} before {later}, so a difference between them may come from practice or fatigue."
    )
    CROSSOVER = (
        "The conditions did not fall on the same hands for everyone, so the verdicts allow for the hand (the test "
        "`same_hands`), and the plain paired tests stand beside them. This takes it that a condition has no "
        "after-effect, and that leaving does not depend on how someone would have played."
    )
    ANOVA_ON_SAME_HANDS = (
        "Not everyone played the same hands in each cell, so the verdicts on {measure} rest on values from which "
        "each hand's own effect was taken out, and the plain ANOVA stands beside them. This cannot allow for "
        "leaving that depends on how someone would have played."
    )
    CROSSED_GROUPS = (
        "The groups cross the columns {names:quoted and }. For main effects and their interaction, give those as "
        "between factors ({how})."
    )
    NESTED_COLUMN = (
        "Each of the {count:,} values of {name:quoted} lies within one group. If whole ones got the treatment, their "
        "people are not independent and these p-values are too small: use {option:--cluster {name}}."
    )
    FEW_CLUSTERS = (
        "There are too few clusters ({counts}) for the permutation test to reach .05, whatever the data: "
        "its {kind} cannot be under {least:.2g}."
    )
    SINGULAR = (
        "The model of {outcome} is singular: a random effect has no variance, or two correlate perfectly. The data "
        "cannot support all its random terms. The coefficients remain usable, but consider a simpler model."
    )
    NOT_CONVERGED = (
        "The model of {outcome} did not converge, so its numbers cannot be trusted. Use fewer random slopes, or "
        "put numeric predictors within scale()."
    )
    SEPARATED = (
        "In the model of {outcome}, some cell has no event at all, or nothing else. The estimates that depend on it "
        "have no limit, and are not tested. Merge levels, or use an ANOVA."
    )
    OVERDISPERSED = (
        "The model of {outcome} is overdispersed: the residuals vary {ratio:.2f} times as much as a {family} "
        "outcome should, so p-values may be too small. Without random terms it gets errors that allow for this."
    )
    HANDS_AS_INDEPENDENT = (
        "The model of {outcome} has no random term for {name}, so it takes hands as independent that are not, and "
        "its p-values are too small. Add (1 | {name})."
    )
    LEFT_OUT_OF_MODEL = (
        "The model of {outcome} leaves out {count:,} of {total:,} hands, which {why}. They belong to {names}."
    )
    NOT_IN_PHASE = "{count:,} participants have no hand in phase {phase}, and are not compared: {names:, }."
    UNTIMED = "{count:,} hands have no time, and were kept whatever the time bounds."
    NEVER_SOLVED = "The comparison of {measures} leaves out {count:,} of the participants, who solved no hand: {names}."
    NO_VALUE = (
        "The comparison of {measures} leaves out {count:,} of the participants, who have no hand that counts for it: "
        "{names}."
    )
    LITTLE_PLAY = (
        "{count:,} of the participants played under a quarter as much as is usual in their group, yet weigh as much "
        "as anyone in the plain means and tests: {names}. To leave them out, use {option:{mend}}."
    )
    OTHER_GROUPS = "These groups are in the log but are not compared: {groups:, }."
    PARTLY_SYNTHETIC = "The log mixes synthetic rows with others. The whole result is labelled synthetic."
    BASELINE = (
        "Adjusting for phase {phase} is sound only if the groups were treated alike until it ended; "
        "otherwise it removes part of the effect."
    )
