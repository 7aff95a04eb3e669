"""Tests in which each person gives more than one number."""
