"""The playable experiment. Only `app` and `server` need the extra `serve`."""
