"""The columns of `analysis.actions` that are made for models, each with its meaning."""

# Any log of single actions gives these.
OF_THE_SEQUENCE = {
    "move_number": "The moves made so far in this hand, plus 1",
    "after_violation": "1 if the previous action of this hand was a violation",
    "is_move": "1 for an allowed action other than a peek",
    "is_pass": "1 for a pass",
    "is_violation": "1 for a refused attempt",
    "is_peek": "1 for a look at the active card",
}
# These come from the game's exact solution, and so need the deals too.
OF_THE_SITUATION = {
    "moves_left": "The expected moves to the end of the hand under best play, given what had been seen",
    "pass_is_best": "1 if no move is better than a pass",
    "best_margin": "By how many expected moves the best move beats the second best; 0 for a tie",
    "own_rule_allows": "1 if the active place may lay its card in Target",
    "other_rule_allows": "1 if the other place's rule would allow the active card in Target",
}
FOR_MODELS = OF_THE_SEQUENCE | OF_THE_SITUATION
