"""Changing routers in stages, with a way back."""
