"""The compiled core. Time is in whole picoseconds, and -1 stands for none."""
