"""Keeping what is built where it is, as a region grows."""
