"""The public functions, and the thin results that show and save themselves."""
