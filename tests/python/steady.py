"""Formats and parses a module over and over. usage: steady.py SECONDS

It prints the milliseconds that each step took."""
import ast
import difflib
import inspect
import pprint
import signal
import sys
import time

signal.alarm(int(sys.argv[1]))
source = inspect.getsource(difflib)
while True:
    began = time.monotonic()
    again = ast.unparse(ast.parse(source)).splitlines()
    pprint.pformat(difflib.SequenceMatcher(None, source.splitlines(), again).get_opcodes())
    difflib.get_close_matches(again[100], again[:400])
    print((time.monotonic() - began) * 1000, flush=True)
