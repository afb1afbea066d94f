# shellcheck shell=bash
# The programs that the benchmark records. Each record_NAME writes NAME.data into the current folder.

WORKLOADS=(node processes)
LEAST_SAMPLES=500000

sample_count() {
	perf report -i "$1" --stats 2>/dev/null | awk '$1 == "SAMPLE" { print $3; exit }'
}

# record_enough NAME COMMAND...: the command gets a number of rounds, which grows until it is enough.
record_enough() {
	local rounds=1 samples
	while :; do
		perf record -q -e cpu-clock -F 25000 -m 1024 -g -o "$1.data" -- "${@:2}" "$rounds" >/dev/null
		samples=$(sample_count "$1.data")
		((samples < LEAST_SAMPLES)) || return 0
		rounds=$((rounds * LEAST_SAMPLES * 12 / 10 / samples + 1))
	done
}

# Deep and varied stacks in JIT code: the TypeScript compiler checks its own source.
record_node() {
	record_enough node node --max-old-space-size=4096 --perf-basic-prof --interpreted-frames-native-stack "$BENCH/typecheck.js"
}

# Thousands of short processes.
record_processes() {
	# shellcheck disable=SC2016
	record_enough processes bash -c \
		'for ((i = 0; i < 100 * $0; i++)); do ls -l /usr/bin | sort | awk "{ n += \$5 } END { print n }"; done'
}
