"""Why groups may not be comparable, and what a reader must know before trusting a comparison."""

from analysis.messages import Kind


class Obstacle(Kind):
    """Why two groups cannot be compared in a measure."""

    NOT_IN_LOG = "the log does not give this measure"
    NO_VALUES = "a group has no value of this measure"
    OTHER_DEALS = "the groups played different deals, which alone could make them differ"
    OTHER_HANDS = "the groups have no hand in common that gives this measure"
    OTHER_ORDER = "the groups played the deals in different orders, and this measure depends on the order"
    OTHER_TRAINING = "the groups were trained on different routes, so this is another quantity in each"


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
    THOUSANDS = "In the covariate {name:quoted}, the {mark} was read as marking thousands: {example} is {value:g}."
    MISSING_CODE = (
        "The covariate {name:quoted} has the value {code:g}, far from all others, and it was used as a number. "
        "If it is a code for a missing value, use {option:--missing {code:g}}."
    )
    MISSING_CODE_IN_MEASURE = MISSING_CODE.replace("covariate", "column")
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
