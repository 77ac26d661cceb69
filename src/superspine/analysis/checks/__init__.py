"""Checks on a healthy design. `healthy.py` runs them all."""
