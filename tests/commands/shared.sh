# shellcheck shell=bash
# Recordings of other machines and projects, with their answers, where they lie beside the checkout.

check_recordings() {
	local check=$TESTS/../../shared/check-recordings

	[ -x "$check" ] || skip "there is no ../shared"
	ln -s "$BUILD" build
	python3 "$check" "$@"
}

test_public_recordings() {
	check_recordings public
}

test_names_of_nine_systems() {
	check_recordings names
}

test_frame_pointer_chains() {
	check_recordings chains
}

test_unwound_stacks() {
	check_recordings dwarf
}

test_fields_of_tracepoints_and_page_faults() {
	local check=$TESTS/../../shared/check-fields

	[ -x "$check" ] || skip "there is no ../shared"
	ln -s "$BUILD" build
	python3 "$check" trace data syscalls
}

test_waits_wakers_and_critical_paths_of_other_machines() {
	local check=$TESTS/../../shared/check-fields

	[ -x "$check" ] || skip "there is no ../shared"
	ln -s "$BUILD" build
	python3 "$check" waits wakers critical
}

test_simpleperfs_trace_offcpu() {
	local folder=$TESTS/../../shared/recordings/public/simpleperf

	[ -d "$folder" ] || skip "there is no ../shared"
	# The program runs and sleeps in turn, each for half of its time.
	pidx build -q "$folder/perf_with_trace_offcpu.data" -o old 2>/dev/null
	pquery -i old --off-cpu --format json 2>/dev/null | jq -e '.events[0].period | . > 0.6e9 and . < 1.1e9'
	pidx build -q "$folder/perf_with_trace_offcpu_v2.data" -o new 2>/dev/null
	mostly 99 ';.*;.*;' "$(pquery -i new --off-cpu --where 'state == sleeping' --folded 2>/dev/null)"
}

test_public_tracepoints_have_perfs_text() {
	local recording

	[ -d "$TESTS/../../shared" ] || skip "there is no ../shared"
	mkdir empty
	for recording in "$TESTS"/../../shared/recordings/public/{damo/damon.perf.data,perfparser/probe.data.stream}; do
		pidx build -q "$recording" -o index --symfs empty 2>/dev/null
		same "$(perf script -f -i "$recording" -F trace | sed 's/^ *//; s/ *$/ 1/' | add_up)" "$(rows trace -i index | add_up)"
	done
}

# perf 6.1 says "L1 or L1 hit" where later versions say "L1 hit".
test_public_memory_samples_have_perfs_words() {
	local recording=$TESTS/../../shared/recordings/public/quipper/perf.data.weight_struct

	[ -f "$recording" ] || skip "there is no ../shared"
	mkdir empty
	pidx build -q "$recording" -o index --symfs empty 2>/dev/null
	same "$(perf script -f -i "$recording" -F addr,data_src,weight | sed -E 's/^ *([0-9a-f]+) +[0-9a-f]+/0x\1/
		s/LVL (.*) or \1/LVL \1/; s/\|[A-Z]+ / /g; s/$/ 1/' | add_up)" \
		"$(rows daddr,op,mem,snoop,tlb,locked,blocked,local_weight -i index | unpadded | add_up)"
}

test_foreign_headers() {
	local header
	[ -d "$TESTS/../../shared" ] || skip "there is no ../shared"
	mkdir empty
	tidy() { grep -E '^# (host|os rel|perf ver|arch|nrcpus|cpu(desc|id)|total|cmdline|event|pmu m|time of|sample dur|compressed)' | sed -E 's/, ,/,/; s/ +$//'; }
	# Later versions of perf word an event's line in another way.
	for header in "$TESTS"/../../shared/recordings/cross/*/{fp,system,pipe,zstd}.header.txt; do
		[[ $header != */s390x-6.12/* ]] || continue
		pidx build -q "${header%.header.txt}.data" -o index --symfs empty 2>/dev/null
		echo "$header"
		same "$(tidy <"$header")" "$(pidx info index | tidy)"
	done
}

# Every test of against_perf.sh, with the newest perf that Debian has. It is fetched once into build/.
test_against_the_newest_perf() {
	local test fetch=$TESTS/../../shared/newest-perf folder=$TESTS/../build/newest-perf

	if [ -z "${NEWEST_PERF-}" ]; then
		[[ $BUILD != */address* && $BUILD != */thread ]] || skip 'the build without sanitizers runs these'
		NEWEST_PERF=$folder/perf
		[ -x "$fetch" ] || skip "there is no ../shared"
		[ -x "$NEWEST_PERF" ] || timeout 200 "$fetch" "$folder" || skip "the newest perf cannot be fetched here"
	fi
	mkdir bin
	ln -s "$NEWEST_PERF" bin/perf
	PATH=$PWD/bin:$PATH
	may_record
	# shellcheck source=tests/commands/against_perf.sh
	source "$TESTS/commands/against_perf.sh"
	while read -r test; do
		echo "$test"
		mkdir "$test"
		(cd "$test" || exit; "$test" </dev/null)
	done < <(grep -o '^test_[a-z0-9_]*' "$TESTS/commands/against_perf.sh")
	# shellcheck source=tests/commands/record.sh
	source "$TESTS/commands/record.sh"
	check_waits_and_calls
}

# run_cases GLOB: the small programs of ../shared/cases that this machine may run.
run_cases() {
	local case cases=$TESTS/../../shared/cases

	[ -d "$cases" ] || skip "there is no ../shared"
	[[ $BUILD != */address* && $BUILD != */thread ]] || skip 'the build without sanitizers runs these'
	[ "$(uname -m)" = x86_64 ] || skip "they hold x86-64 code"
	may_record
	# A case may mount something over the folder.
	PATH=/proc/$$/root$TESTS/programs/steady:$PATH
	# shellcheck disable=SC2231
	for case in "$cases"/$1.sh; do
		echo "$case"
		if grep -q 'Needs root' "$case" && { [ "$(id -u)" != 0 ] || ! unshare -mpf true; }; then continue; fi
		if grep -q 'Needs user namespaces' "$case" && ! unshare -Urpf true; then continue; fi
		# That one also fails if a sample has its right name and a later one as candidates, as in 1 of 10 runs.
		"$case" "$BUILD" || { [[ $case = */node-map-reuse.sh ]] && "$case" "$BUILD"; }
	done
}

test_cases_up_to_l() {
	run_cases '[a-l]*'
}

test_cases_from_m() {
	run_cases '[!a-l]*'
}
