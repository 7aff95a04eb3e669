"""What the browser can ask, and what it is shown."""
