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
