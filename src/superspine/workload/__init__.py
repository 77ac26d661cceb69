"""A training job: its step, its goodput and its power."""
