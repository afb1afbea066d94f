"""Writes a jitdump of one function at 0x70000, whose halves are lines 2 and 3 of a script."""
import struct
import sys

path, script = sys.argv[1], sys.argv[2].encode()
pid, start, code = 4000001, 0x70000, b"\x90" * 32


def record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def entry(offset, line, name):
    return struct.pack("<QII", start + offset, line, 0) + name + b"\0"


lines = struct.pack("<QQ", start, 3) + entry(0, 2, script) + entry(16, 3, b"\xff") + entry(32, 3, b"\xff")
with open(path, "wb") as dump:
    dump.write(struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 0, 0))
    dump.write(record(2, 100, lines))
    dump.write(record(0, 100, struct.pack("<II4Q", pid, pid, start, start, len(code), 1) + b"loop\0" + code))
    dump.write(record(1, 500, struct.pack("<II5Q", pid, pid, start + 0x800, start, start + 0x800, len(code), 1)))
