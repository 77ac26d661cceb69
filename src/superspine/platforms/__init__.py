"""One folder for each switch operating system, with its configs and its driver."""
