import signal

# A shell ignores Ctrl-C in what it starts in the background, and children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
