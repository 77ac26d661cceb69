"""A job on a region, and over weeks of faults."""
