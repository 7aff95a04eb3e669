"""The folder that a journal or a repository asks for."""
