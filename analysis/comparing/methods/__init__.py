"""Each method estimates and tests, and returns claims. Whether a claim may stand is for `verdicts` to say."""
