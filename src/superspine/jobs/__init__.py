"""A training job by itself: its model, its layout, its step time and the ring that it needs."""
