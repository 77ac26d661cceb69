"""What the ring delivers under every failure."""
