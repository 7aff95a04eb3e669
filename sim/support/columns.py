"""The names of our columns, each with its meaning. data/codebook.md says more."""

RULE_PREFIX = "rule_"

# The standard log, in its order. `game` and `table` are for PATTERNS, and `pair` is for Target The Two in pairs.
LOG_COLUMNS = {
    "game": "The game",
    "table": "The table at which two participants played",
    "pair": "The two participants who played together",
    "participant": "The participant; in a pair, the one who acted",
    "group": "The group or condition",
    "hand": "The number of the hand, unique within the participant",
    "phase": "The phase of the study",
    "deal": "The starting cards, row by row",
    "step": "The order within the hand",
    "position": "The active place: color or number",
    "action": "What was attempted",
    "legal": "The rules allowed the action",
    "rt_ms": "Milliseconds since the previous action, or since the deal",
    "source": "Where the row came from; synthetic means a simulated player",
}
DESIGN_COLUMNS = {
    "order": "The order in which the participant played the phases",
    "sitting": "The sitting in which the participant played",
    "player_type": "The type of the simulated player",
}
# Of a hand of Target The Two, in the order of hands.csv.
HAND_SCORES = {
    "solved": "The hand was finished",
    "moves": "Allowed actions other than peeks",
    "passes": "Passes, which count among the moves",
    "violations": "Refused attempts",
    **{f"violations_{kind}": f"Refused attempts of the kind {kind}" for kind in ("color", "number", "direct")},
    "peeks": "Looks at the active card",
    "optimal": "The deal's fewest moves with all cards open",
    "par": "The expected moves of a perfect player with hidden cards",
    "regret": "Expected moves lost against best play, given what had been seen",
    "route": "422 or 442, for a solved hand that had both",
    "seconds": "The time that the hand took",
}
_OF_AN_ANALYSIS = {
    "group_in_log": "The group as the log has it",
    "hands": "The number of compared hands",
    "included": "No exclusion removed the hand",
    "compared": "The hand is included, and in the compared phase",
    "color_player": "The member of the pair who played Color",
    "number_player": "The member of the pair who played Number",
    "linked_pairs": "Pairs that share a person, directly or through others, have the same value",
    "place": "The place that the participant played",
    "board": "All cards before the action",
    "known": "The cards that the player had seen; ?? is unknown",
    "best": "The best moves, given what had been seen",
    "violation": "The rule that the action would have broken",
}
_OF_PATTERNS = {
    "kind": "The kind of move: line, top or neighbor",
    "chips": "The player's chips",
    "drawn": "The hand was finished without chips",
    "family": "The family of the winning sets",
    "started": "This player moved first",
    "won": "This player won the hand",
    "points": "This player's score in the hand",
    "fewest_swaps": "The fewest free swaps from the deal to a winning grid",
    "game_number": "Which game of four hands",
    "game_points": "The player's total in that game",
    **{kind: f"Moves of the kind {kind}" for kind in ("line", "top", "neighbor")},
}
MEANINGS = LOG_COLUMNS | DESIGN_COLUMNS | HAND_SCORES | _OF_AN_ANALYSIS | _OF_PATTERNS
