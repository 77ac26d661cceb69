"""Checkpoints for a PyTorch script. They need the extra `drill`, and `__all__` is public."""

from superspine.checkpoints.checkpointer import Checkpointer

__all__ = ["Checkpointer"]
