"""What a replay may find."""

from analysis.messages import FaultKind, Kind

_FIND_THE_CAUSE = "Correct it, or look for a missing row or a wrong deal earlier in the hand."


class RuleFault(FaultKind):
    WRONG_TURN = "by the replay it is {place}'s turn", _FIND_THE_CAUSE
    IS_ALLOWED = "by the replay this action is allowed", _FIND_THE_CAUSE
    IS_FORBIDDEN = "by the replay this action is forbidden", _FIND_THE_CAUSE
    AFTER_THE_GOAL = (
        "this comes after the hand's end, when {goal} was in Target",
        "Remove the row, or correct its participant or hand.",
    )
    BAD_DEAL = (
        "not a valid deal",
        "No hand starts with {goal} in Target. Check the order: {places:, }. If the goal was another card, give it in "
        "a column rule_goal, or with {option:--rule goal=CARD}.",
    )
    NO_FLAG = "without deals, only this flag says whether Target was allowed", "Fill it in."
    NOT_SOLVED = (
        "a hand that is marked as solved must end with an allowed exchange with Target",
        "Add the missing rows, or mark it as unsolved.",
    )
    TOO_MANY_PASSES = "more passes than moves", "Count each pass as a move too."
    TOO_FEW_MOVES = (
        "too few moves to solve the hand",
        "Correct the count, or mark the hand as unfinished in a `solved` column.",
    )
    OTHER_FIRST = (
        "the log was read with {as_read} moving first, but {count:,} of its {total:,} hands make more sense with "
        "{value} first",
        "If that is how the study was run, use {option:--first {value}}. If not, use {option:--first {as_read}}.",
    )
    OTHER_SWAP = (
        "{count:,} of the log's {total:,} hands make more sense if Color and Number have each other's rule for Target",
        "If that is how the study was run, use {option:--rule swap={value}}. If not, use "
        "{option:--rule swap={as_read}}.",
    )
    MIXED_RULES = (
        "the hands of {count:,} of the {owner}s make more sense under the rule {name} = {value}, unlike the rest",
        "Give each {owner}'s rule in a column rule_{name}. If it was the same for all, say which with "
        "{option:--rule {name}=VALUE}.",
    )
    # PATTERNS
    OUT_OF_TURN = (
        "a move out of turn",
        "Put the rows in the order of play, or look for a missing row, a wrong deal or a wrong {option:--rule}.",
    )
    AFTER_THE_END = "this comes after the hand's end", "Remove the row, or correct its table or hand."
    BAD_GRIDS = "the two grids are equal, or one is already won", "Such grids are dealt again; correct the deal."
    NO_OPPONENT = (
        "the opponent has no row in this hand, so their grid is unknown",
        "Add a row with the opponent's deal and the action `dealt`, or correct the table.",
    )
    THIRD_PLAYER = "a third participant in this hand", "Give each pair its own table."
    WRONG_FLAG = "the replay finds the opposite", "Correct it, or look for a wrong deal or {option:--rule}."


class ReplayNotice(Kind):
    NO_DEALS = (
        "The log has no deals, so counts follow its legal flags. Optimal, par, regret and routes cannot be computed."
    )
    SOLVED_BY_LAST_ACTION = (
        "Without deals, completion cannot be computed. Mean moves takes every hand that ends with an "
        "allowed exchange with Target as solved; the others are unfinished."
    )
    ONLY_COUNTS = "The log has only counts for each hand, so these cannot be computed: {names:, }."
    TAKEN_AS_SOLVED = (
        "The log does not say whether {count:,} hands were solved. Mean moves takes them as solved, "
        "and completion cannot be computed."
    )
    NO_COUNT = "{count:,} hands have no count of {name}, and are left out of that rate."
