# shellcheck shell=bash
# The programs that the benchmark records. Each record_NAME writes NAME.data into the current folder.

# shellcheck disable=SC2034
WORKLOADS=(node processes clang python)

sample_count() {
	perf report -i "$1" --stats 2>/dev/null | awk '$1 == "SAMPLE" { print $3; exit }'
}

# record_enough NAME SAMPLES FREQUENCY fp|dwarf COMMAND...: the command gets a number of rounds, which grows until it is enough.
record_enough() {
	local rounds=1 samples
	while :; do
		perf record -q -e cpu-clock -F "$3" -m 2048 --call-graph "$4" -o "$1.data" -- "${@:5}" "$rounds" >/dev/null
		samples=$(sample_count "$1.data")
		((samples < $2)) || return 0
		rounds=$((rounds * $2 * 12 / 10 / samples + 1))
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

# DWARF stacks of a large, stripped C++ program.
record_clang() {
	# shellcheck disable=SC2016
	record_enough clang 40000 4000 dwarf bash -c 'for ((i = 0; i < $1; i++)); do clang++ -O2 -c "$0" -o /dev/null; done' \
		"$BENCH/../tests/programs/templates.cc"
}

# DWARF stacks of a program with full debug information: CPython parses and prints its own library.
record_python() {
	record_enough python 20000 4000 dwarf python3-dbg -c 'import argparse, ast, inspect, sys
for _ in range(int(sys.argv[1])):
    compile(ast.unparse(ast.parse(inspect.getsource(argparse))), "argparse", "exec")'
}

# The same short processes, two at a time, until there are ten million samples.
record_many() {
	# shellcheck disable=SC2016
	record_enough many 10000000 25000 fp bash -c 'for _ in 1 2; do
		for ((i = 0; i < 100 * $0; i++)); do ls -l /usr/bin | sort | awk "{ n += \$5 } END { print n }"; done &
		done; wait'
}
