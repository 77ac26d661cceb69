"""The designed network as immutable tables, and the selectors that name its parts."""
