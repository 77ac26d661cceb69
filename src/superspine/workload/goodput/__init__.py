"""The share of a long run that is useful, under random faults."""
