"""The routing policy as data, and the engine that evaluates it."""
