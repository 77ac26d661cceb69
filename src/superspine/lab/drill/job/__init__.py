"""The programs of the drill, which run on the hosts of the lab."""
