"""Power, fitting a pilot, and the search for deals. All of it runs on synthetic players."""
