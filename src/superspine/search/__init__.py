"""The cheapest design that passes `check`."""
