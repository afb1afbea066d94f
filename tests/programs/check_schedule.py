"""Holds the rows of `pquery --wall` on standard input against the truth of `mkperf schedule`.

    check_schedule.py TRUTH [WORD]...

A row may say less than the truth, but never something else. Prints the share that is unknown.

  states    sleeping, disk and woken are told apart
  wakers    every wait has its true waker
  stacks    every wait has its stack
  lossy     a life may lack its start and the nanosecond after its exit, and go on as unknown
"""
import csv
import sys
from collections import defaultdict
from decimal import Decimal

WAITS = {"sleeping", "disk", "woken"}
words = sys.argv[2:]
truth, rows = defaultdict(list), defaultdict(list)
for line in open(sys.argv[1]):
    tid, life, start, end, state, function, waker = line.split()
    truth[tid].append((int(start), int(end), state, function, int(waker), life))
for row in csv.DictReader(sys.stdin):
    start = int(Decimal(row["time"]) * 10**9)
    rows[row["tid"]].append((start, start + int(row["duration"]), row))


def agrees(row, true):
    state, function, waker = true[2:5]
    if row["state"] == "unknown":
        return True
    if "lossy" in words and (state, row["state"], row["symbol"]) == ("disk", "sleeping", "[unknown]"):
        state = "sleeping"
    if row["state"] != state and ("states" in words or state not in WAITS or row["state"] not in WAITS):
        return False
    if state == "running":
        return row["symbol"] in ("[unknown]", f"work{int(row['tid']) % 4}")
    if row["symbol"] != function.replace("-", "[unknown]") and ("stacks" in words or row["symbol"] != "[unknown]"):
        return False
    told = 0 if row["waker"] == "[interrupt]" else int(row["waker_tid"] or -1)
    return "wakers" not in words or told == waker or ("lossy" in words and told == -1)


unknown = total = 0
for tid in truth.keys() | rows.keys():
    true, told = sorted(truth[tid]), sorted(rows[tid], key=lambda row: row[0])
    assert all(a[1] <= b[0] for a, b in zip(told, told[1:])), f"rows of {tid} overlap"
    edges = sorted({edge for item in true + told for edge in item[:2]})
    i = j = 0
    begun = set()
    for start, end in zip(edges, edges[1:]):
        i += i < len(true) and true[i][1] <= start
        j += j < len(told) and told[j][1] <= start
        fact = true[i] if i < len(true) and true[i][0] <= start else None
        row = told[j][2] if j < len(told) and told[j][0] <= start else None
        if fact and row:
            good = agrees(row, fact)
            begun.add(fact[5])
            total += end - start
            unknown += (end - start) * (row["state"] == "unknown")
        elif fact:
            good = "lossy" in words and (fact[5] not in begun or end - start == 1)
        else:
            good = not row or ("lossy" in words and row["state"] == "unknown")
        assert good, f"{tid} from {start} to {end}: {row}, and truly {fact}"
print(-(-100 * unknown // total))
