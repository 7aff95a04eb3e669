"""Regressions over hands, and models that pool studies."""
