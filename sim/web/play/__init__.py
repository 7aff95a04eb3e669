"""One participant's way through a study."""
