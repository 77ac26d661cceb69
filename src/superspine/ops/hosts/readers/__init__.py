"""Readers of what the tools on a host print. Each takes one block of lines."""
