# shellcheck shell=bash
# The commands of docs/guide.md work, and print the words that it shows.

# Figures, units, the name of the event and the count of further rows differ from run to run.
words_of() {
	sed -E "/ more rows /d; s/event '[^']*'//; s/\+0x[0-9a-f]+//" | grep -oP '(?<![\w.])[A-Za-z_][\w-]*' |
		grep -vxE '[num]?s' | sort -u || true
}

# follow HEADING...: runs those sections. No table is cut, since the order of its rows may vary.
follow() {
	local heading step missing

	may_record
	cp "$TESTS/../docs/examples/shop.c" .
	for heading; do
		awk -v heading="## $heading" '
			/^## / { wanted = $0 == heading }
			/^```/ { inside = wanted && /console/; next }
			inside && /^\$ / { step = sprintf("step.%02d", ++count); print substr($0, 3) >step; printf "" >(step ".shown"); next }
			inside { print >(step ".shown") }' "$TESTS/../docs/guide.md"
		for step in step.[0-9][0-9]; do
			cat "$step"
			eval "$(sed -E 's/ --limit [0-9]+//; s/^(.*) \|\| /exits 1 \1 \&\& /' "$step")" >printed 2>&1
			missing=$(comm -23 <(words_of <"$step.shown") <(words_of <printed))
			[ -z "$missing" ] || fail "it did not print: $missing, but: $(head -n 20 printed)"
		done
		rm step.*
	done
}

may_trace() {
	perf record -q -N -e sched:sched_switch -o probe.data -- true >/dev/null 2>&1 || skip "perf may not record tracepoints here"
}

test_a_hot_spot_and_a_regression() {
	follow 'A hot spot' 'A regression'
}

test_a_wait_and_a_system_call() {
	may_trace
	[ "$(uname -m)" = x86_64 ] || skip "other architectures have other system calls"
	gcc -O1 -g -pthread "$TESTS/../docs/examples/shop.c" -o shop
	follow 'A wait' 'A slow system call'
}

test_a_recording_from_a_board() {
	follow 'A recording from a board'
}
