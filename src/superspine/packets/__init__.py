"""The packet simulator: a scenario becomes flat tables, which a compiled loop runs."""
