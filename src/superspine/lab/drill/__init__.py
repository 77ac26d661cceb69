"""A real training job across the lab. Only `job`, which runs on the hosts, imports torch."""
