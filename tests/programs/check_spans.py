"""check_spans.py SEED: writes a recording of calls whose true pairs it knows, and checks pquery.

Threads move between CPUs, whose buffers reach the file in rounds and may lose records. Even seeds
give system calls, and odd ones nested spans.
"""
import json
import math
import random
import subprocess
import sys
from collections import Counter, namedtuple

seed = int(sys.argv[1])
chance = random.Random(seed)
NESTS, LOSES, STEPS = seed % 2, seed % 4 >= 2, 40000 if seed % 8 < 4 else 600
ROWS = ["--span", "sys_enter,sys_exit"] if NESTS else ["--syscalls"]
NAMES = {0: "read", 1: "write", 3: "close", 202: "futex", 900: "syscall_900"}
CPUS, START = 3, 10**9
Pair = namedtuple("Pair", "time tid duration ret tag name")


def simulate():
    """Returns the lines of a script, the true pairs, and the times between which records are lost."""
    lines, pairs, gaps, open_calls = [], [], [], {tid: [] for tid in range(10, 15)}
    cpu_of, buffers = Counter(), [[] for _ in range(CPUS)]
    losing, recent = [0] * CPUS, [[0, 0] for _ in range(CPUS)]
    time = START
    for tag in range(STEPS):
        time += chance.choice((2, 3, 50, 700, 700, 700, 90000))
        tid = chance.choice(list(open_calls))
        if chance.random() < 0.05:
            cpu_of[tid] = chance.randrange(CPUS)
        cpu, calls = cpu_of[tid], open_calls[tid]
        stamp = f"pid={tid // 2 * 2} tid={tid} cpu={cpu}"
        if chance.random() < 0.002:  # the thread ends in its calls, and a new one returns from one
            buffers[cpu].append(f"fork t={time - 1} {stamp}")
            line = f"event=1 raw=8:{calls[-1][2] if calls else 0},8:0"
            calls.clear()
        elif calls and (not NESTS or chance.random() < 0.55):
            start, own_tag, number = calls.pop()
            ret = chance.choice((0, 5, 1 << 40, -2, -4095, -4096))
            pairs.append(Pair(start, tid, time - start, ret, own_tag, NAMES[number]))
            line = f"event=1 raw=8:{number},8:{ret}"
        else:
            calls.append((time, tag, chance.choice(list(NAMES))))
            line = f"event=0 raw=8:{calls[-1][2]},8:{tag}"
        if LOSES and not losing[cpu] and tag < STEPS * 0.7 and chance.random() < 5 / STEPS:
            losing[cpu] = chance.randrange(2, 12)
        if losing[cpu] == 1:  # the report's time may be that of the next sample, or just after it
            gaps.append((recent[cpu][0], time + 1))
            buffers[cpu].append(f"record type=2 words=0,9 t={time + chance.randrange(2)} {stamp}")
        losing[cpu] -= losing[cpu] > 0
        if not losing[cpu]:
            buffers[cpu].append(f"sample t={time} {stamp} {line}")
            recent[cpu] = [recent[cpu][1], time]
        if chance.random() < 0.0005 or tag == STEPS - 1:
            for buffer in buffers:
                lines += buffer
                buffer.clear()
    return lines, pairs, gaps


def record(lines):
    header = ["event type=2 config=7 fields=0x10587 : raw_syscalls:sys_enter", "field size=8 signed : long id",
              "field size=8 : u64 tag", "event type=2 config=8 fields=0x10587 : raw_syscalls:sys_exit",
              "field size=8 signed : long id", "field size=8 signed : long ret"]
    subprocess.run(["mkperf", "script", "perf.data", "--arch", "x86_64"] + ["--big-endian"] * (seed % 3 == 0),
                   input="\n".join(header + lines).encode(), check=True)


def query(*options):
    done = subprocess.run(["pquery", *ROWS, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def table(*options):
    return json.loads(query("--format", "json", *options))["events"][0]["rows"]


def listing(jobs):
    subprocess.run(["pidx", "build", "-q", "-j", jobs], check=True, capture_output=True)
    text = query("-j", jobs, "--samples", "--format", "csv", "-F", "tid,duration,ret,tag" + ",syscall" * (not NESTS))
    return [line.split(",") for line in text.splitlines()[1:]]


def check_pairs(pairs, gaps):
    """Returns those that were found."""
    rows = listing("1")
    assert rows == listing("4"), "-j changes the rows"
    true = {pair.tag: pair for pair in pairs}
    found = [true[int(row[3])] for row in rows]
    for row, pair in zip(rows, found):
        assert row == [*map(str, pair[1:5])] + [pair.name] * (not NESTS), (row, pair)
    assert found == sorted(set(found)), "the rows are not each once and in order"
    for pair in set(pairs) - set(found):
        assert any(pair.time <= end and pair.time + pair.duration >= start for start, end in gaps), pair
    assert len(found) > len(pairs) / 3
    return found


def check_statistics(found, field):
    for row in table("--sort", "tid", "--stats", field):
        own = [pair for pair in found if pair.tid == row["tid"]]
        values = sorted(getattr(pair, field) for pair in own)
        want = {"count": len(values), "sum": sum(values), "min": values[0], "max": values[-1]}
        want.update({f"p{share}": values[math.ceil(len(values) * share / 100) - 1] for share in (50, 90, 99)})
        assert want.items() <= row["stats"].items(), (row, want)
        assert NESTS or row["errors"] == sum(-4096 < pair.ret < 0 for pair in own)


def overlap(pair, start, end):
    return max(0, min(end, pair.time + pair.duration) - max(start, pair.time))


def check_windows(found):
    edges = sorted(chance.sample(range(found[0].time + 1, found[-1].time), 4))
    for windows in ([edges[0:2]], [edges[1:3], edges[0:2]], [edges[2:4], edges[0:2]]):
        typed = " ".join(f"{start / 1e9:.9f},{end / 1e9:.9f}" for start, end in windows)
        want = sum(overlap(pair, *window) for pair in found for window in windows)
        assert not want or sum(row["period"] for row in table("--time", typed)) == want, typed
    step = (found[-1].time - START) // 7
    want = Counter()
    for pair in found:
        for start in range(pair.time // step * step, pair.time + pair.duration, step):
            want[start] += overlap(pair, start, start + step)
    rows = table("--sort", "time", "--time-quantum", f"{step}ns")
    assert sorted(row["period"] for row in rows) == sorted(want.values())


script, truth, losses = simulate()
record(script)
paired = check_pairs(truth, losses)
check_statistics(paired, "duration")
check_statistics(paired, "ret")
check_windows(paired)
