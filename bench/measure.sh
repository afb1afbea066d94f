# shellcheck shell=bash
# Timing a command, and noting the result for `workload` in the table that `table` names.

table='' workload='' seconds='' megabytes=''

# measure RUNS COMMAND: sets `seconds` to the median and `megabytes` to the peak memory.
# Every run starts without the files in $fresh, and its output goes to /dev/null.
measure() {
	local prepare="rm -rf ${fresh:-nothing}" command=$2

	# A quick command is timed alone, and a slow one is not run once more for its memory.
	if (($1 > 1)); then
		$prepare
		eval "/usr/bin/time -o memory -f %M $2" >/dev/null 2>&1
	else
		command="/usr/bin/time -o memory -f %M $2"
	fi
	hyperfine --style none -N --runs "$1" --prepare "$prepare" --export-json times.json "$command" >/dev/null 2>&1 || return
	seconds=$(jq '.results[0].median' times.json)
	megabytes=$(($(cat memory) / 1024))
}

calculate() {
	awk "BEGIN { print $1 }"
}

# note ROW TEXT [SECONDS]
note() {
	printf '%s\t%s\t%s\t%s\t%s\n' "$table" "$workload" "$1" "$2" "${3-}" >>results.tsv
}

duration() {
	awk -v s="$seconds" 'BEGIN { printf(s < 0.01 ? "%.1f ms" : s < 1 ? "%.0f ms" : "%.2f s", s < 1 ? 1000 * s : s) }'
}

# note_time ROW [SECONDS TO COMPARE WITH]
note_time() {
	note "$1" "$(duration)${2:+$(printf ' (%.1f×)' "$(calculate "$2 / $seconds")")}" "$seconds"
}

note_cost() {
	note "$1" "$(duration), $megabytes MB" "$seconds"
}

# measure_perf RUNS ROW ARGUMENTS: times each perf, and leaves `seconds` at the faster one's.
measure_perf() {
	local installed

	measure "$1" "perf $3"; note_cost "$2"
	installed=$seconds
	if [ -z "${NEWEST_PERF-}" ]; then
		return
	elif measure "$1" "$NEWEST_PERF $3"; then
		note_cost "$2, newest"
	else
		note "$2, newest" fails
	fi
	seconds=$(calculate "($installed < $seconds ? $installed : $seconds)")
}

# note_sizes RECORDING
note_sizes() {
	local size index

	size=$(stat -c %s "$1") index=$(stat -c %s "$1.pidx")
	note Samples "$(pidx info "$1" --format json | jq .samples)"
	note Processes "$(pidx info "$1" --format json | jq .processes)"
	note 'Distinct stacks' "$(pidx info "$1" | awk '$1 == "index" { print $(NF - 1) }')"
	note Recording "$((size / 1000000)) MB"
	note Index "$((index / 1000000)) MB ($(printf '1/%.1f' "$(calculate "$size / $index")"))"
}

# The heaviest function whose name needs no quoting.
hottest() {
	pquery -i "$1" --sort symbol --limit 50 --format json | jq -r 'first(.events[].rows[].symbol | select(test("^[a-zA-Z0-9_:]+$")))'
}
