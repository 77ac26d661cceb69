"""Arista's EOS."""
