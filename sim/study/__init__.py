"""What the designs of all games share: groups, phases and populations."""
