# dict.py KEYS SECONDS: looks up random keys. It prints as tests/support/memory_workload.c does.
import os
import random
import sys
import time

BATCH = 3000000
size, seconds = int(sys.argv[1]), float(sys.argv[2])
table = {str(i): i for i in range(size)}
keys = random.choices(list(table), k=BATCH)


def look_up(part):
    total = 0
    for key in part:
        total += table[key]
    return total


parts = [keys[i : i + 10000] for i in range(0, BATCH, 10000)]
print("ready", flush=True)
start, end, done = os.times().user, time.monotonic() + seconds, 0
while time.monotonic() < end:
    look_up(parts[done % len(parts)])
    done += 1
print((os.times().user - start) * 1e9 / done / 10000, flush=True)
os._exit(0)
