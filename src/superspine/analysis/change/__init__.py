"""The change from one design to the next."""
