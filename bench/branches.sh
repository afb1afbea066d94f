# shellcheck shell=bash disable=SC2034,SC2154
# From 30 million branches to a profile for clang: pidx beside perf script and llvm-profgen.
# BRANCH_SAMPLES sets another size, in samples of 32 branches.

BRANCHES_WORKLOADS=(walks loops)

# walk_through_pquery NAME [MKPERF OPTION]...: the binary is copied, since the next build changes it.
walk_through_pquery() {
	mkdir -p "$1.bin"
	cp "$BUILD/pquery" "$1.bin/walked"
	objdump -d --no-show-raw-insn "$1.bin/walked" |
		mkperf branches "$1.data" --binary "$1.bin/walked" --samples "${BRANCH_SAMPLES:-937500}" --depth 32 --noise 2 "${@:2}"
}

# Nearly every sample has a path of its own.
record_walks() {
	walk_through_pquery walks
}

record_loops() {
	walk_through_pquery loops --paths 5000
}

# cost COMMAND: runs it once, and adds to `seconds` and `cpu`; `megabytes` is the largest peak.
cost() {
	local wall user system kilobytes

	eval "/usr/bin/time -o cost -f '%e %U %S %M' $1" 2>/dev/null
	read -r wall user system kilobytes <cost
	seconds=$(calculate "$seconds + $wall") cpu=$(calculate "$cpu + $user + $system")
	megabytes=$((kilobytes / 1024 > megabytes ? kilobytes / 1024 : megabytes))
}

# note_costs ROW COMMAND...
note_costs() {
	local command

	seconds=0 cpu=0 megabytes=0
	for command in "${@:2}"; do cost "$command"; done
	note "$1" "$(duration), $(printf '%.2f' "$cpu") s of CPU, $megabytes MB" "$seconds"
}

time_branches() {
	local binary=$workload.bin/walked profgen cpu theirs

	profgen="llvm-profgen-19 --binary $binary --format text"
	table='Branches|'
	note_sizes "$data"
	note_costs 'perf script, llvm-profgen' "perf script -i $data --show-mmap-events -F ip,brstack >script.txt" \
		"$profgen --perfscript script.txt -o theirs.prof"
	theirs=("$seconds" "$cpu" "$megabytes")
	note 'Text between them' "$(($(stat -c %s script.txt) / 1000000)) MB"
	rm -rf script.txt "$data.pidx" cache
	note_costs 'pidx build, --export' "$build" "pquery -i $data --export llvm-profgen --dso walked -o counts.txt"
	note 'Times less' "$(printf '%.0f× in time, %.0f× in CPU, %.0f× in memory' "$(calculate "${theirs[0]} / $seconds")" \
		"$(calculate "${theirs[1]} / $cpu")" "$(calculate "${theirs[2]} / $megabytes")")"
	note_costs 'llvm-profgen on the export' "$profgen --unsymbolized-profile counts.txt -o ours.prof"
	cmp theirs.prof ours.prof
	note_costs '--export alone' "pquery -i $data --export bolt --dso walked -o counts.txt"
	note_costs 'perf report -b' "perf report -i $data -b --stdio >/dev/null"
	note_costs 'pquery -b' "pquery -i $data -b >/dev/null"
}
