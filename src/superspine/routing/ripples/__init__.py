"""Failures of uplinks and spans, in batches: each costs only the switches that it changes."""
