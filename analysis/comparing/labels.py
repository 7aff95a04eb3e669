"""The fixed words in the table of verdicts."""

DIFFERS, EQUIVALENT, UNDECIDED, NOT_COMPARABLE = "differs", "equivalent", "undecided", "not_comparable"
PRIMARY, SECONDARY = "primary", "secondary"
# The tests of claims that are not about two groups.
ANOVA, CONTRAST, SIMPLE_EFFECT = "anova", "contrast", "simple_effect"
COEFFICIENT, TERM = "coefficient", "term"
PERFECT_PLAY, PRACTICE = "perfect_play", "practice"
OF_PARTNERS = "partners"  # its `effect` is the claim in words
HYPOTHESES = "hypotheses"  # the one family of a plan's named hypotheses
STOP, GO_ON = "stop", "go on"
AN_EFFECT, WITHIN_THE_BOUND = "an effect", "within the bound"  # what a hypothesis without a direction predicts
