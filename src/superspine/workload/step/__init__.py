"""One training step: the model, its time and memory, and its place in a region."""
