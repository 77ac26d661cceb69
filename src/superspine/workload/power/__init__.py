"""The load that a job puts on its breakers, its utility and its cooling."""
