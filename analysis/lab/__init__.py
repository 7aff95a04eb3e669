"""The cohort lab: power, choice of deals, and players fitted to a pilot."""
