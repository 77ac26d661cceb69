"""Cabling and configs against the plan."""
