"""critical_path.py TID: the folded critical path, by plain recursion over the rows of --wall.

Standard input has those as CSV, with pid,tid,comm,time,duration,state,symbol,waker_tid. Each
thread's stack is only its symbol.
"""
import csv
import sys
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

LONGEST_EXIT = 10_000_000

lives = []


def life_at(tid, time):
    return next((life for life in reversed(lives) if life.tid == tid and life.start <= time), None)


for line in csv.DictReader(sys.stdin):
    row = SimpleNamespace(**line, start=int(Decimal(line["time"]) * 10**9))
    row.end = row.start + int(row.duration)
    own = life_at(row.tid, row.start)
    if not own or own.end != row.start:
        parent = life_at(row.waker_tid, row.start) if row.state == "woken" else None
        own = SimpleNamespace(pid=row.pid, tid=row.tid, start=row.start, parent=parent, rows=[])
        lives.append(own)
    own.rows.append(row)
    own.end = row.end


def waker(row):
    return life_at(row.waker_tid, row.end) if row.state in ("sleeping", "disk") else None


def descends(life, ancestor):
    return life is not None and (life is ancestor or descends(life.parent, ancestor))


def exiting_child(life, row):
    child = waker(row)
    while child and child.parent and child.parent.pid == child.pid:
        child = child.parent
    return child if child and child.parent is life and child.end - row.end <= LONGEST_EXIT else None


def blocker(life, row):
    """The waker; or the job of a later wait, which ran all along and needed nothing in between."""
    if not exiting_child(life, row):
        return waker(row)
    for later in life.rows[life.rows.index(row) + 1:]:
        child = exiting_child(life, later)
        if child and blocker(life, later) is waker(later):
            needed = any(waker(wait) is life and row.start < wait.end <= later.start
                         for other in lives if descends(other, life) for wait in other.rows)
            return waker(row) if needed or child.start > row.start else waker(later)
    return waker(row)


def follow(life, start, end, chain, above, otherwise):
    """Charges the time from start to end to what `life` did, or else to the stack `otherwise`."""
    if start >= end:
        return
    if life is None or any(life is other for other in chain):
        weights[otherwise] += end - start
        return
    chain = chain + [life]
    follow(life.parent, start, min(end, life.start), chain, above, otherwise)
    follow(None, max(start, life.end), end, chain, above, otherwise)
    for row in life.rows:
        if row.start < end and row.end > start:
            stack = above + row.comm + ("" if row.symbol == "[hidden]" else ";" + row.symbol)
            follow(blocker(life, row), max(start, row.start), min(end, row.end), chain, stack + ";--;", stack)


weights = Counter()
first = next(life for life in lives if life.tid == sys.argv[1])
follow(first, first.start, first.end, [], "", None)
for folded, weight in sorted(weights.items()):
    print(folded, weight)
