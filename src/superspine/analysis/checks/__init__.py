"""Checks on a healthy design. `healthy.py` has the list of them."""
