"""What loading may find: contradictions, warnings, and reasons to skip a row."""

from analysis.messages import FaultKind, Kind
from sim.support.caller import option

_RESTARTS = (
    " If hand numbers restart in each phase, use {option:--column hand=PHASE+HAND}. "
    "If different people have the same label, give each their own."
)


def in_a_mapping(key: str, value: str) -> str:
    """How to give an answer that has no option of its own."""
    return f'write the line {key} = "{value}" at the top of a text file, and give it with {option("--mapping FILE")}'


class Contradiction(FaultKind):
    COPIED_FILE = "this file is a copy of that one", "Give each file once."
    LONG_ROW = "the row is longer than the header", "Put quotes around any value that holds the separator."
    EMPTY_CELL = "the cell is empty", "Fill it in, or remove the row."
    MISSING_VALUE = "the cell is empty or NA", "Give the {name}."
    BAD_DEAL = "not a valid deal", "{mend}"
    BAD_ACTION = "not a valid action", "{mend} A mapping file can translate a lab's own codes."
    BAD_POSITION = "not a valid position", "{mend} To ignore the column, use {option:--column position=}"
    BAD_HAND = "not a whole number", "Write the hand's number."
    BAD_FLAG = "neither true nor false", "Write true or false."
    BAD_COUNT = "not a whole number of 0 or more", "Correct it."
    BAD_TIME = (
        "not a time",
        "Write a number, or leave the cell empty. To ignore the column, use {option:--column rt_ms=}",
    )
    LISTED_TWICE = (
        "this hand has an earlier row",
        "Keep one row for each hand. If hand numbers restart in each phase, use {option:--column hand=PHASE+HAND}.",
    )
    UNEQUAL_LISTS = "the list is not as long as the list of actions", "Give one value for each action."
    SIDE_TABLE_CLASH = "another row gives a different {name} for the same {keys: and }", "Keep the right one."
    SIDE_TABLE_DIFFERS = "{place} gives another {name}", "Make them agree."
    GROUP_CHANGES = (
        "{owner} {name:quoted} is in another group in an earlier row",
        "Correct the group. If different people have the same label, give each their own, such as their session and "
        "their number together. If people played in both conditions, keep each as one person, for a paired test; "
        "where hand numbers restart in each condition, use {option:--column hand=CONDITION+HAND}.",
    )
    NO_GROUP = (
        "{owner} {name:quoted} has no group",
        "Give the group, or go on without them with {option:--skip-bad-hands}.",
    )
    GROUP_IS_MISSING = (
        "{owner} {name:quoted} has no group, as this stands for a missing value",
        "Give the group, or go on without them with {option:--missing {label}}. "
        "If it is a group's name, list it under [groups] in a mapping.",
    )
    ERROR_CELL = (
        "the cell in column {column:quoted} holds a spreadsheet's error",
        "Mend the formula, and save the workbook again.",
    )
    UNCALCULATED = (
        "column {column:quoted} holds formulas that were never calculated, so the file does not have their results",
        "Open the workbook in Excel and save it again. In LibreOffice, press Ctrl+Shift+F9 before saving.",
    )
    LABELLED_CODE = (
        "the file labels this number {label:quoted}, so it may be a code for a missing value",
        "If it is one, use {option:--missing {code}}. If it is a real value, use {option:--real {code}}.",
    )
    CLOCK_FROM_DEAL = (
        "the times rise through every hand, so they look cumulative",
        "If they count from the deal, use {option:--times-from deal}. If each is the time since the previous action, "
        "use {option:--times-from action}.",
    )
    CLOCK_FROM_START = (
        "the times rise from hand to hand without restarting, so they look cumulative",
        "If they count from the start of the session, use {option:--times-from start}. If each is the time since the "
        "previous action, use {option:--times-from action}.",
    )
    CLOCK_RUNS_BACK = (
        "this time is earlier than the one before it, though the clock is taken to run on",
        "Correct it. If each time counts from the previous action, use {option:--times-from action}.",
    )
    NEGATIVE_COUNT = "a count cannot be negative", "If it is a code for a missing value, use {option:--missing {code}}."
    MISSING_CODE = (
        "this is far from all other values, as a code for a missing value would be",
        "If it is one, use {option:--missing {code:g}}. If it is a real value, use {option:--real {code:g}}.",
    )
    SPLIT_PERSON = (
        "this looks like participant {other:quoted} under another spelling, since {sign}",
        "Make the labels equal. If they are two people, make the labels differ in more than case or leading zeros.",
    )
    TABLE_CHANGES = (
        "this participant is at another table in an earlier row",
        "Keep each participant at one table. "
        "If labels restart at each table, use {option:--column participant=TABLE+PARTICIPANT}.",
    )
    DEAL_CHANGES = (
        "the deal differs from that of the hand's first row",
        "Give the starting deal on every row, or on the first only." + _RESTARTS,
    )
    PHASE_CHANGES = "the phase differs from that of the hand's first row", "Give each hand one phase." + _RESTARTS
    RULE_CHANGES = "the rule differs from that of the hand's first row", "Give each hand one set of rules." + _RESTARTS
    EMPTY_STEP = "the cell is empty, unlike others of the hand", "Fill it in."
    OUT_OF_TURN = (
        "in this pair's hand, a member acts from the other's place, or a third person acts",
        "The two members take turns, and each keeps one place within a hand. Correct who acted, or the pair.",
    )
    COPIES_DIFFER = (
        "the two members of the pair have different counts for this hand, though they agree in most others",
        'Correct the count. If each row counts only that member\'s moves, write the line counts_of = "member" at the '
        "top of a text file, and give it with {option:--mapping FILE}.",
    )
    BLANK_OUTCOME = (
        "the cell is empty, while this person's other hands are marked as solved and no hand is marked as unsolved",
        "Write true or false for each hand. To count every hand as solved, use {option:--column solved=}",
    )
    ROW_TWICE = (
        "duplicated: the action and its time repeat the row above, and that happens too often in this log for chance",
        "Remove the copies. If each row is an action of its own, add a step column that counts them.",
    )
    ONE_MEMBERS_COUNT = (
        "this hand does not have exactly one count of moves for each member, so the two cannot be added",
        "Give each member one row for the hand.",
    )
    HAND_TWICE = "duplicated: this hand has an earlier row", "Keep one." + _RESTARTS
    HAND_IN_TWO_FILES = "duplicated: this hand is also in an earlier file or sheet", "Keep one." + _RESTARTS
    HAND_RESUMED = (
        "this hand goes on after another one began, and no step column gives the order",
        "Remove duplicated rows, or add a step column." + _RESTARTS,
    )
    STEP_TWICE = "duplicated: the hand has this step twice", "Remove the copy." + _RESTARTS
    STEP_MISSING = (
        "a gap: the step before this one is missing",
        "Restore the missing row. If the gap is harmless, ignore the steps with {option:--column step=}",
    )


class Notice(Kind):
    """A warning about files. Those with `rows` and `places` are made by `Ledger.notice_rows`."""

    OTHER_FILES = "{private:{folder}: }{count:,} files of other kinds were not read{private:: {names}}."
    NOT_UTF_8 = (
        "{count:,} of the files are not in UTF-8, and were read as {encoding}. If accented letters look wrong, name "
        "the right encoding with {option:--encoding NAME}."
    )
    HIDDEN_SHEET = "{name} is hidden, and was read like the others."
    HIDDEN_ROWS = (
        "{name}: {count:,} rows are hidden or filtered out (rows {rows}), and were read like the others. "
        "To leave them out, delete them or exclude those participants."
    )
    ROW_NAMES = (
        "{name}: each row has one cell more than the header, and its first was read as a row name, as R writes it."
    )
    SAME_NAME = "{name}: two columns are named {first:quoted}. The second is carried as {second:quoted}."
    STRAY_ACTIONS = (
        "{name}: {column:quoted} does not hold whole hands of actions, so the counts in {counts:quoted} were used. "
        "If it holds a lab's own codes, translate them in a mapping."
    )
    NOT_PEOPLE = "{name}: {count:,} participants were left out, each as {outcome}."
    SIMULATED_LEFT_OUT = (
        "{count:,} simulated players were left out, because they share their groups with people. To compare them with "
        "people, give them groups of their own."
    )
    DEMO_SESSION = "{name} holds only a demo session, which was read as if it were the study."
    LABELS_IN_SEVERAL_STUDIES = (
        "{count:,} labels of a {name} occur in several studies. They are taken as different ones, and every label "
        "now begins with its study."
    )
    SPLIT_BY_GROUP = (
        "{count:,} participant labels occur in several groups, and were read as different people. If they are the "
        "same people, these tests are wrong, because they ignore the pairing."
    )
    COUNTS_ADDED = "Each member of a pair has their own count of {names: and }. The two were added for each hand."
    FROM_EARLIER_ROWS = (
        "The {name} stands only on rows without play, so each hand was given the {name} of the last such row before it."
    )
    DECIMAL_LABELS = (
        "Some {name} labels came with and without a decimal zero{private:, such as {whole:quoted} and "
        "{decimal:quoted}}, and each such pair was read as one."
    )
    MISSING_AS_LABEL = "{label:quoted} looks like a missing value, but was read as the label of a {name}."
    DECLARED_MISSING = "{count:,} cells of {name} hold a code that was declared missing, and were read as empty."
    WITHOUT_GROUP = "{count:,} participants have a group that was declared missing, and are not counted{people}."
    NO_MOVES = "{name} holds no moves, and was not read."
    NOT_JOINED = (
        "{name} holds no moves, and was not read. If it has a row for each participant, you can join it to the log "
        "with {option:--people FILE}."
    )
    TWO_INDICES = (
        "{name}: the columns' names give phases and hands, so that {column:quoted} is hand {hand}, in phase {phase}."
    )
    CLOCK_FROM_START = (
        "The clock does not say when a hand was dealt. The time of a hand's first action therefore includes any pause "
        "between the hands, and each participant's very first action has no time."
    )
    DATA_ABOVE_HEADER = "{name}: line {line} is above the header and was skipped, but is as full as a row of data."
    SHORT_ROWS = (
        "{name}: {count:,} rows have fewer cells than the header (first: line {line}). "
        "Their last columns were read as empty."
    )
    RIVAL_COLUMNS = (
        "{name}: {chosen:quoted} was taken as the {ours} column, not {rivals:quoted or }. "
        "To change that, use {option:--column {ours}=NAME}."
    )
    MERGED_LABELS = "The {name} labels {labels:quoted, } were all read as {chosen:quoted}."
    SIMILAR_PARTICIPANTS = (
        "Labels that differ only in case or leading zeros{private: ({labels:quoted and })} were read as different "
        "participants. If they are one, make the labels equal."
    )
    RENUMBERED = "Hands are identified by several columns, and were numbered from 1, in this order: {blocks}."
    NOT_PLAYED = "In group {group}, {column} is missing for {count:,} of the hands. Those count as not played."
    NEVER_ACTED = "{count:,} participants never acted, and are not counted{people}."
    ONLY_LISTED = "{count:,} participants are listed in a side table but have no moves{people}."
    GROUPS_WITHIN_PEOPLE = (
        "{count:,} of the {total:,} participants played some hands in one group and some in another, so the groups "
        "were read as conditions within people. If different people have the same label, give each their own."
    )
    TEST_RUNS = "Test runs are left out ({count:,}){people}."
    ERASED = "{count:,} people of no known group withdrew and were erased, and are left out of everything."
    JOINED_ONLY = "Some who joined have no moves, and count only in the attrition: {by_group:, }."
    NEVER_PAIRED = "Some who joined never had a partner, and are not counted: {by_group:, }."
    PEOPLE_WITHOUT_MOVES = "The log has no moves of {count:,} of those in {name}{people}."
    NOT_AMONG_PEOPLE = "{name} lacks {count:,} of the log's participants, whose columns from it are empty{people}."
    PEOPLE_RESPELLED = (
        "{count:,} labels in the file of people differ from the log's only in case or leading zeros, and were "
        "joined{private:: {theirs:quoted} is {ours:quoted}}."
    )
    PEOPLE_RENAMED = "The people's column {theirs:quoted} has the name of one of ours, and is carried as {ours:quoted}."
    PERSON_WITHOUT_LABEL = "{rows}: no participant is named, so this was not joined to the log ({places})."
    TWO_UNITS = (
        "{place}: {name:quoted} has no unit. It was read as seconds for {count:,} participants, whose times are about "
        "a thousandth of the others', and as milliseconds for the rest."
    )
    THOUSANDS = "{place}: in {name:quoted}, a mark before three digits was read as separating thousands."
    GUESSED_UNIT = (
        "{place}: {name:quoted} has no unit. With a median of {median:g} it was read as {unit}; "
        "{option:--time-unit} changes that."
    )
    SKIPPED_HANDS = "{count:,} hands with contradictions were skipped ({by_group:, })."
    CHANGED_SINCE = "The log was changed or saved after it was loaded{private: from {files:, }}."
    WHEN_LOADED = "When loaded: {private:{text}}{public:{shared}}"
    REWORDED = "{text}"

    NO_MOVES_MADE = (
        "{rows}: the count of moves is 0, so the hand counts as unfinished ({places}). If 0 stands for a hand that was "
        "not played, empty those cells."
    )
    TOTALS_BY_HAND = (
        "{rows}: the label is a word such as Mean or Total, so this was skipped as a summary of each hand ({places}). "
        "If it is a person, give them another label."
    )
    SEVERAL_CLICKS = "{rows}: several times are given for one action, and the last was used ({places})."
    FILLED_DOWN = "{rows}: the {name} is blank, and was taken from the row above ({places})."
    SEVERAL_ACTIONS = "{rows}: the cell holds several actions, which were read in order ({places})."
    ONE_TIME = "{rows}: one time is given for several actions, and was not used ({places})."
    NEGATIVE_TIME = "{rows}: the time is negative, which is implausible, and was left empty ({places})."
    SHORT_TIME = "{rows}: an implausible time of under {limit} ms was kept ({places})."
    LONG_TIME = "{rows}: an implausible time of over {limit} minutes was kept ({places})."
    REPEATED_ROW = (
        "{rows}: the action and its time repeat the row above, which may be a duplicate; it was kept ({places})."
    )
    NO_PHASE = "{rows}: no phase is given, so a comparison of one phase leaves this out ({places})."


class Outcome(Kind):
    """What became of a row."""

    USED = "used"
    BLANK = "blank"
    HEADER = "header"
    ABOVE_HEADER = "above the header"
    COMMENT = "a comment or a total"
    TEXT = "a line of text"
    NOT_A_RECORD = "not a record"
    OUTSIDE_TABLES = "blank, a line of text or an empty table"
    PARTNERS_COPY = "the partner's copy of the same hand"
    ADDED_TO_PARTNER = "added to the partner's row of the same hand"
    HIDDEN = "hidden in the workbook"
    SIMULATED = "a simulated player among people"
    BOT = "a bot"
    UNUSED_SLOT = "a slot that nobody visited"
    DEMO = "a demo session"
    ERASED = "a test run, or someone who was erased"
    PREVIEW = "a preview of the survey"
    DECLARED_MISSING = "a value that was declared missing"
    NO_ACTION = "no action"
    NOT_PLAYED = "a hand that was not played"
    BAD_HAND = "in a hand with a contradiction"
    COPIED_FILE = "in a duplicated file"
    OTHER_SHEET = "in a sheet not asked for"
    OTHER_TABLE = "in a table without moves"
    NOT_NEEDED = "no moves, and nothing that the log needs"
    GAVE_GROUP = "no moves, but its group was used"
    GAVE_PHASE = "no moves, but its phase was used"
    GAVE_DEAL = "no moves, but its deal was used"
    GAVE_PERSON = "no moves, but joined to its participant"
