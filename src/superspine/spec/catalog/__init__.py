"""Hardware as data. Each figure carries its source, and users can add or override entries."""
