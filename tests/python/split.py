"""Work for the sampler to find. usage: split.py READY_FILE KIND. It ends by itself."""
import mmap
import signal
import sys
import threading
import time
import zlib


def leaf(count):
    total = 0
    for number in range(count): total += number * number  # the hot line
    return total


def major():
    leaf(60000)


def minor():
    leaf(20000)


def split():
    major()
    minor()


def größe_計算():
    leaf(20000)


def compress(data=bytes(range(256)) * 4000):
    zlib.compress(data)


def key(number):
    return leaf(2000)


def callback():
    sorted(range(10), key=key)


def touch():
    with mmap.mmap(-1, 1 << 20) as memory:
        for offset in range(0, len(memory), 4096): memory[offset] = 1  # the faulting line


def faults():
    touch()
    leaf(20000)


def doze():
    time.sleep(0.01)


def deep(depth=200):
    return deep(depth - 1) if depth else leaf(100000)


def repeat(work):
    while True:
        work()


def threads():
    threading.Thread(target=repeat, args=[größe_計算], daemon=True).start()
    repeat(compress)


signal.alarm(120)
with open(sys.argv[1], "w") as ready:
    ready.write("ready\n")
repeat(globals()[sys.argv[2]])
