"""The second step of loading: tables become one, under our column names."""
