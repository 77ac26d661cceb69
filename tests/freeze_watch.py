"""Watches every core until a line of input, then prints the longest that one stood still."""

import os
import sys
import threading
import time

TICK_S = 0.05


def watch(core, ended, longest_s):
    os.sched_setaffinity(0, {core})
    last = time.monotonic()
    while not ended.is_set():
        time.sleep(TICK_S)
        now = time.monotonic()
        longest_s[core] = max(longest_s[core], now - last)
        last = now


def main():
    ended, longest_s = threading.Event(), dict.fromkeys(os.sched_getaffinity(0), 0.0)
    threads = [threading.Thread(target=watch, args=(core, ended, longest_s)) for core in longest_s]
    for thread in threads:
        thread.start()
    print("watching", flush=True)
    sys.stdin.readline()
    ended.set()
    for thread in threads:
        thread.join()
    print(max(longest_s.values()))


if __name__ == "__main__":
    main()
