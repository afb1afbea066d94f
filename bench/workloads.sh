# shellcheck shell=bash
# The programs that the benchmark records. Each record_NAME writes NAME.data into the current folder.

sample_count() {
	pidx build -q "$1" 2>/dev/null && pidx info "$1" --format json | jq .samples
}

# record_enough NAME SAMPLES FREQUENCY fp|dwarf COMMAND...: the command gets a number of rounds, which grows until it is enough.
record_enough() {
	local rounds=1 samples
	while rm -f "$1.data"; do
		perf record -q -e cpu-clock -F "$3" -m 2048 --call-graph "$4" -o "$1.data" -- "${@:5}" "$rounds" >/dev/null
		samples=$(sample_count "$1.data")
		((samples < $2)) || return 0
		rounds=$((rounds * $2 * 11 / 10 / samples + 1))
	done
}

# Deep and varied stacks in JIT code: the TypeScript compiler checks its own source.
record_node() {
	record_enough node 500000 25000 fp node --max-old-space-size=4096 --perf-basic-prof --interpreted-frames-native-stack "$BENCH/typecheck.js"
}

# Thousands of short processes.
record_processes() {
	# shellcheck disable=SC2016
	record_enough processes 500000 25000 fp bash -c \
		'for ((i = 0; i < 100 * $0; i++)); do ls -l /usr/bin | sort | awk "{ n += \$5 } END { print n }"; done'
}

# A parallel build of small C files: a compiler without frame pointers, in thousands of processes.
record_make() {
	local i

	mkdir -p units
	for i in {1..2100}; do
		printf '#include <stdio.h>\nint f(int n) { for (int i = 0; i < n; i++) n -= printf("%%d", i %% %d); return n; }\n' "$i" >"units/$i.c"
	done
	MAKEFLAGS='' perf record -q -e cpu-clock -F 20000 -m 2048 -g -o make.data -- make -s -j2 -C units CC=gcc CFLAGS=-O2 {1..2100}.o
	rm -r units
}

# DWARF stacks of a large, stripped C++ program.
record_clang() {
	# shellcheck disable=SC2016
	record_enough "${1:-clang}" "${2:-40000}" 4000 dwarf bash -c 'for ((i = 0; i < $1; i++)); do clang++ -O2 -c "$0" -o /dev/null; done' \
		"$BENCH/../tests/programs/templates.cc"
}

record_clang10() {
	record_clang clang10 480000
}

# DWARF stacks of a program with full debug information: CPython parses and prints its own library.
record_python() {
	record_enough python 20000 4000 dwarf python3-dbg -c 'import argparse, ast, inspect, sys
for _ in range(int(sys.argv[1])):
    compile(ast.unparse(ast.parse(inspect.getsource(argparse))), "argparse", "exec")'
}

# The same short processes, two at a time, until there are 14 million samples.
record_many() {
	# shellcheck disable=SC2016
	record_enough many 14000000 25000 fp bash -c 'for _ in 1 2; do
		for ((i = 0; i < 100 * $0; i++)); do ls -l /usr/bin | sort | awk "{ n += \$5 } END { print n }"; done &
		done; wait'
}

record_tiny() {
	# shellcheck disable=SC2016
	record_enough tiny 500 4000 fp bash -c 'for ((i = 0; i < $0; i++)); do ls -lR /usr/share/doc; done'
}

# The worst case: synthetic stacks, of which hardly two are alike. synthesize NAME SAMPLES [MKPERF OPTION]...
synthesize() {
	mkperf random "$1.data" --samples "$2" --processes 64 --functions 20000 --depth 30 --symfs "$1.root" "${@:3}"
}
record_varied() { synthesize varied 1000000; }
record_varied10() { synthesize varied10 10000000; }
record_swapped() { synthesize swapped 1000000 --big-endian; }
record_swapped10() { synthesize swapped10 10000000 --big-endian; }
record_packed() { synthesize packed 1000000 --zstd 1; }
record_packed10() { synthesize packed10 10000000 --zstd 1; }

# A program with that many megabytes of debug information, sampled all over. with_lines NAME MEGABYTES
with_lines() {
	local units

	gcc -O1 -g -c "$BENCH/unit.c" -o unit.o
	units=$(size -A unit.o | awk -v wanted="$2" '/^\.debug_(info|line|loclists|rnglists)/ { n += $2 } END { print int(wanted * 1e6 / n) + 1 }')
	mapfile -t units < <(yes unit.o | head -n "$units")
	gcc -Wl,--build-id -o "$1" "${units[@]}" -x c - <<<'int main(void) { return 0; }'
	perf record -q -N -e cpu-clock -F 4000 -m 2048 --call-graph dwarf,1024 -o "$1.data" -- "./$1"
}
record_lines() { with_lines lines 50; }
record_lines10() { with_lines lines10 500; }
