"""Why groups may not be comparable, and what a reader must know before trusting a comparison."""

from analysis.messages import Kind


class Reason(Kind):
    """Why a claim gets no verdict, or has no test."""

    NOT_IN_LOG = "the log does not give this measure"
    NO_VALUES = "a group has no value of this measure"
    OTHER_DEALS = "the groups played different deals, which alone could make them differ"
    OTHER_RULES = "they played under different rules, which would change this measure for a perfect player too"
    OTHER_HANDS = "the groups have no hand in common that gives this measure"
    OTHER_ORDER = "the groups played the deals in different orders, which alone could make them differ"
    FIXED_ORDER = (
        "the conditions came in one fixed order, so their effect cannot be told from that of the order, such as "
        'practice or fatigue. If {factor} stands for time itself, say so with time_factors = ["{factor}"] in the plan'
    )
    ONE_CLUSTER = (
        "a group had only one {cluster}, so its treatment cannot be told from whatever else set that {cluster} apart. "
        "If its people can be taken as independent, use {option:--cluster none}"
    )
    UNCOUNTED_SITTINGS = (
        "each {cluster} belongs to one level of {factor}, so a test that counts people cannot tell that effect from "
        "whatever else set each {cluster} apart. To test it, compare by {factor} alone"
    )
    UNEVEN_RUNS = "the conditions fell on different hands for different people, which this measure cannot allow for"
    UNLIKE_CELLS = "the compared cells were played on different deals, which alone could make them differ"
    OTHER_TRAINING = "the two sides were trained on different routes, so this is another quantity on each"
    UNEQUAL_MIX = (
        "the two sides have unequal shares of each {what}, which alone could make them differ, and this analysis "
        "cannot compare people within one {what}"
    )
    NO_STRATEGY_FITS = "none of the strategies fits most people of some group"

    # A claim that does not pass a guard's further test.
    UNFINISHED = "the result depends on how the unfinished hands would have ended"
    SOLVED_ONLY = "only solved hands count, and the unfinished ones could overturn the result"
    LEAVERS = (
        "more people are missing on one side, their values cannot be filled in, and they could overturn the result"
    )
    EXCLUSION = "the result does not hold without the exclusion of {what}, which depends on how people played"

    # A test that gives no p.
    NOT_ASKED = "no test of a difference was asked for"
    NO_SPREAD = "the values do not vary enough for a test"
    TOO_FEW = "a cell has too few people, or too little spread, for a test"
    FEW_DF = "it rests on too few {units} for a test that can be trusted (under 4 degrees of freedom)"
    FEW_HANDS = "it goes with the deals, and there are too few of them to tell it from their luck"
    OTHER_SIGN = "the model and the regression with clustered errors disagree on its sign"
    NOT_CONVERGED = "the model did not converge"
    SEPARATED = "the outcome is always 0, or always complete, in some cell, so the estimate has no limit"
    HANDS_AS_INDEPENDENT = "the model takes hands as independent that are not"


class Exclusion(Kind):
    LISTED = "listed {owner}s"
    QUICK_HANDS = "hands of under {bound:g} s"
    SLOW_HANDS = "hands of over {bound:g} s"
    FEW_HANDS = "{owner}s with under {count} hands"
    RULE = "{owner}s with {rule}"
    OUTLIERS = "{owner}s with {rule} from the {middle} of all groups together"
    OPPONENTS = "{owner}s who played against one of those"
    WITHHELD = "{words}"


class Caveat(Kind):
    DEPARTS = "This analysis departs from {plan} in: {keys:, }."
    NO_DEALS = "The log has no deals, so each hand number is taken to be the same deal for everyone."
    NO_DEALS_BY_PLACE = (
        "The log has no deals, and the groups began a phase at different hand numbers. So the first hand of that phase "
        "is taken to be the same deal for everyone, and likewise the second and each later one."
    )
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
    OTHER_ORDER = (
        "Groups {pair: and } played the same deals in different orders, so they are described and get no verdict."
    )
    LEAVERS = (
        "Some {owner:people} stopped early ({counts:, }). In a mean over hands, their later hands are filled in from "
        "their earlier ones and from those who stayed. Where that cannot be done, a difference must hold whoever they "
        "were."
    )
    UNFINISHED = (
        "Some hands were not finished ({counts:, }). In the verdicts on {names: and }, each of them counts as the mean "
        "of the hands that went further."
    )
    LATE_HANDS = (
        "In group {group}, too few {owner:people} stayed to fill in the last hands of the others. Where that is so, "
        "the verdicts use no hand after hand {end}."
    )
    TOO_FEW_TO_RELABEL = (
        "There are too few {units} ({counts}) for a test that shuffles them to reach {level}, whatever the data."
    )
    SAME_HANDS = "Not everyone played the same hands, so the verdicts compare the groups hand by hand."
    NO_COVARIATE = (
        "The verdicts are adjusted for {terms: and }. They leave out {count:,} of the {owner}s, who lack a value"
        "{people}."
    )
    PRACTICE_LEFT_OUT = (
        "The hands of {phases:quoted and } are taken for practice, and are not compared. "
        "To include them, use {option:--phase all}."
    )
    POOLED_PHASES = (
        "No phase is named test, so the phases {phases:quoted and } are pooled. If one is practice, that changes the "
        "results: choose the phase to compare with {option:--phase NAME}."
    )
    THOUSANDS = (
        "In the column {name:quoted}, the {mark} was read as marking thousands{private:: {example} is {value:g}}."
    )
    MISSING_CODE = (
        "The column {name:quoted} has the value {code:g}, far from all others, as a code for a missing value would be. "
        "If it is one, use {option:--missing {code:g}}. If it is a real value, use {option:--real {code:g}}."
    )
    CODE_NOT_IN_BALANCE = "{question} Until then, the table of balance leaves that value out."
    MERGED_LABELS = (
        "In the column {name:quoted}, {private:{labels:quoted and }}{public:spellings that differ only in case} were "
        "read as one label."
    )
    OTHER_LEVELS = "These levels of {name:quoted} are not among those given, and are left out: {levels}."
    NUMBERED_LABELS = (
        "The column {name:quoted} has the values {numbers}, which may be labels. "
        "Write factor({name}) if they are, or numeric({name}) for a slope."
    )
    NO_LEVEL = "Hands without a value of {name:quoted} are left out, for {count:,} of the {owner}s{people}."
    ONE_GROUP = (
        "The log has only the group {group:quoted}, so no groups are compared. If it should have more, add their "
        "logs, or name the right column with {option:--by COLUMN}."
    )
    LACKS_A_LEVEL = (
        "The ANOVA of {measure} leaves out {count:,} of the {units}, for lack of a value in {level}{people}."
    )
    LACKS_A_CONDITION = "The tests of {level} leave out {count:,} of the {owner}s, for lack of a hand in it{people}."
    NOT_IN_LOG = "The log does not give {names: or }, so there is no ANOVA of that."
    FIXED_ORDER = (
        "Everyone played {pair: and } in the same order, so they are described and get no verdict. To compare "
        "conditions, vary their order between people. If they stand for time itself, so that practice is the very "
        "effect that you ask about, say so with {option:--time-factor {factor}}, or with time_factors in a plan."
    )
    OFF_THE_LOOK = (
        "This log has about {size:,} people in each group, but it is judged at look {number}, which was planned for "
        "{planned:,}. The levels hold only if you analyse once at each look, close to its planned size."
    )
    CROSSOVER = "The conditions did not fall on the same hands for everyone, so the verdicts allow for the hand."
    ANOVA_WITH_LEAVERS = (
        "Some {owner:people} lack hands that others played, so each hand's own effect was taken out of {measure} "
        "before the ANOVA. For the plain ANOVA, use {option:--method classic}."
    )
    ANOVA_ON_OTHER_HANDS = (
        "Some hands were played more often in one cell than in another. A "
        "hard or late hand would pass for an effect, so each hand's own effect was taken out of {measure} before the "
        "ANOVA. For the plain ANOVA, use {option:--method classic}."
    )
    INCOMPLETE_RUNS = (
        "The ANOVA of {measure} leaves out {count:,} of the {units}, since that measure needs every hand{people}."
    )
    CROSSED_GROUPS = (
        "The groups cross the columns {names:quoted and }. For main effects and their interaction, give those as "
        "between factors ({how})."
    )
    CLUSTERED = (
        "People who share a value of {name:quoted} got the same treatment, so they are not independent, and the tests "
        "count its {count:,} values in place of the {owner:people}. To count {owner:people}, use "
        "{option:--cluster none}."
    )
    FEW_CLUSTERS = (
        "There are too few clusters ({counts}) for a permutation test to reach {level}. The verdicts therefore rest "
        "on a t test of the clusters' means, which finds only large differences."
    )
    SINGULAR = (
        "The model of {outcome} is singular: a random effect has no variance, or two correlate perfectly. The data "
        "cannot support all its random terms. The coefficients remain usable, but consider a simpler model."
    )
    NOT_CONVERGED = "The model of {outcome} did not converge, so its numbers cannot be trusted. Use fewer random terms."
    SEPARATED = (
        "In the model of {outcome}, some cell has no event at all, or nothing else. The estimates that depend on it "
        "have no limit, and are not tested. Merge levels, or use an ANOVA."
    )
    HANDS_AS_INDEPENDENT = (
        "The model of {outcome} has no random term for {name}, so it takes hands as independent that are not, and "
        "gives no verdict. Add (1 | {name})."
    )
    LEFT_OUT_OF_MODEL = (
        "The model of {outcome} leaves out {count:,} of {total:,} {row}s, which {why}. They belong to {owners:,} of "
        "the {owner}s{people}."
    )
    ACTIONS_AS_MADE = (
        "Some hands were not finished, or some {owner:people} stopped early. The model of {outcome} is about the "
        "actions that were made, those of unfinished hands included, and fills nothing in."
    )
    NOT_IN_PHASE = "The plain tests leave out {count:,} of the {owner}s, for lack of a hand in phase {phase}{people}."
    UNTIMED = "{count:,} hands have no time, and were kept whatever the time bounds."
    NEVER_SOLVED = "The plain tests of {measures} leave out {count:,} of the {owner}s, who solved no hand{people}."
    NO_VALUE = (
        "The plain tests of {measures} leave out {count:,} of the {owner}s, who have no hand that counts for it"
        "{people}."
    )
    LITTLE_PLAY = (
        "{count:,} of the {owner}s played under a quarter as much as is usual in their group, and weigh as much "
        "as anyone in the groups' plain means{people}.{private: To leave them out, use {mend}.}"
    )
    TRAINING_ADDED = (
        "People were trained on different routes, so the factor trained_on was added: they are compared with those who "
        "had the same training."
    )
    STUDY_ADDED = (
        "The log joins several studies, so the factor study was added: {owner:people} are compared with those of the "
        "same study."
    )
    WHOLE_PLAY_WITH_LEAVERS = (
        "Not everyone played the same hands. The test of {what} therefore had to hold also among those who did, and "
        "its p is the larger of the two."
    )
    ALIKE_STRATEGIES = (
        "These deals cannot tell the strategies {names: and } apart for most {owner:people}, so only the sum of their "
        "shares means anything. Use deals on which they call for different moves."
    )
    NO_STRATEGY_FITS = (
        "None of the strategies fits {count:,} of the {total:,} {owner}s{people}. They are counted under the one "
        "that is least unlike their play."
    )
    LINKED_PAIRS = (
        "Partners changed, so pairs that share a member are not independent. The tests count each such set once."
    )
    LISTED_NOT_IN_LOG = "{count:,} of those whom the file lists for exclusion are not in the log{people}."
    LABEL_OF_NOBODY = (
        "Nobody has the label in the rule {rule:quoted}, so it met nobody. Check its spelling."
        "{private: We found: {labels}.}"
    )
    MET_BY_NOBODY = "The rule {rule:quoted} met nobody, so it excludes nobody."
    OPPONENTS_WITHHELD = (
        "{count:,} more participants are left out, because they played against someone who is excluded by a list or "
        "by a column of the people{people}. A hand cannot be shared without both players' moves. If those excluded "
        "agreed to have their play published, --share-excluded (in Python, share_excluded=True) keeps their opponents."
    )
    NOT_IN_ANY_SPECIFICATION = (
        "A list or a column of the people excludes {count:,} of the {owner}s. They are in no specification, not even "
        "in that without exclusions, since nothing of their play is shared. If they agreed to have it published, use "
        "--share-excluded (in Python, share_excluded=True)."
    )
    RULE_WITHOUT_VALUE = "We kept {count:,} of the {owner}s for lack of a value for the rule {rule:quoted}{people}."
    UNEQUAL_EXCLUSION = (
        "The rule {rule:quoted} removes more {owner:people} from one group than from another ({counts:, }). If the "
        "treatment changes who meets it, those who remain are no longer alike. Report the result without it too."
    )
    UNTESTED_SPECIFICATIONS = "{count:,} of the specifications are not tested, because {reason}."
    WITHOUT_RANDOM_TERMS = (
        "The measure {name} has one value for each person, so its model is a regression with clustered errors, without "
        "the random terms."
    )
    MEANS_FOR_AN_INTERCEPT = (
        "The model of {outcome} has no intercept, so its first factor's coefficients are means, and get no verdict. "
        "Keep the intercept to compare those levels."
    )
    THROUGH_ZERO = (
        "The model of {outcome} has no intercept, so its coefficients are those of a line through 0. Its verdicts "
        "allow for the level of each hand, so their estimates can be far from those coefficients."
    )
    OTHER_GROUPS = "These groups are in the log but are not compared: {groups:, }."
    PARTLY_SYNTHETIC = "The log mixes synthetic rows with others. The whole result is labelled synthetic."
    BASELINE = (
        "Adjusting for phase {phase} is sound only if the groups were treated alike until it ended; "
        "otherwise it removes part of the effect."
    )
