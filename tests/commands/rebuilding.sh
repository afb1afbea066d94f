# shellcheck shell=bash
# When a query builds the index again: for options, and for files that have turned up.

# A recording of two programs under /opt, whose files are written to kept/.
two_programs() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : first
		elf id=one : kept/one
		symbol at=0x500 size=0x100 : second
		elf id=two : kept/two
		mmap id=one start=0x10000 : ${1-/opt}/one
		mmap id=two start=0x20000 : ${1-/opt}/two
		sample chain=U,0x10410 times=2
		sample chain=U,0x20510
	EOF
}

BOTH=$'first 2\nsecond 1'
ONLY_FIRST=$'first 2\n[unknown] 1'

builds() {
	"$@" 2>&1 >/dev/null | awk '/indexed/ { count++ } END { print count + 0 }'
}

test_a_file_that_turns_up_is_used_by_the_next_query() {
	two_programs "$PWD"
	cp kept/one one
	same "$ONLY_FIRST" "$(rows symbol)"
	same 0 "$(builds pquery)"
	cp kept/one two
	same "$ONLY_FIRST" "$(rows symbol)"
	cp kept/two two
	same "$ONLY_FIRST" "$(rows symbol -i perf.data.pidx)"
	same "$BOTH" "$(rows symbol)"
	same 0 "$(builds pquery)"
}

test_a_late_file_costs_no_names() {
	two_programs "$PWD"
	cp kept/one one
	same "$ONLY_FIRST" "$(rows symbol)"
	rm one
	cp kept/two two
	same "$ONLY_FIRST" "$(rows symbol 2>said)"
	has "$(cat said)" '/two has turned up, but .*/one has changed; for one, run: pidx build -- perf.data$'
}

test_a_late_file_is_found_by_the_options_of_the_index() {
	two_programs
	install -D kept/one 'a root/opt/one'
	pidx build -q --symfs 'a root'
	mkdir -p elsewhere more/deep
	cp kept/two 'a root/opt'
	same "$BOTH" "$(cd elsewhere && rows symbol -i ../perf.data)"

	cp kept/one more
	same "$ONLY_FIRST" "$(rows symbol --symbol-path more)"
	cp kept/two 'more/deep/any name'
	same "$BOTH" "$(rows symbol)"

	mv kept/* elsewhere
	cp elsewhere/one .
	rm -r more 'a root'
	mv elsewhere/two two.xz.saved
	xz two.xz.saved
	same "$ONLY_FIRST" "$(rows symbol --symbol-path .)"
	same 0 "$(builds pquery)"
	xz -dc two.xz.saved.xz >two
	same "$BOTH" "$(rows symbol)"
}

test_a_perf_map_that_is_written_later() {
	printf 'mmap pid=10 start=0x70000 : //anon\nsample chain=U,0x70010\n' | mkperf script perf.data
	mkdir -p root/tmp
	same '[unknown] 1' "$(rows symbol --symfs root)"
	echo '70000 100 compiled' >root/tmp/perf-10.map
	same 'compiled 1' "$(rows symbol)"
}

test_queries_take_the_options_of_a_build() {
	two_programs
	same $'[unknown] 2\n[unknown] 1' "$(rows symbol)"
	has "$(pidx health)" 'remedy: give the file that ran, build [0-9a-f]+ with --symbol-path PATH'
	same "$BOTH" "$(rows symbol --symbol-path kept)"
	same 0 "$(builds pquery --symbol-path kept)"
	same "$BOTH" "$(rows symbol)"
	same "$ONLY_FIRST" "$(rows symbol --symbol-path kept/one)"
	has "$(pidx health)" 'built with --symbol-path kept/one;'
	mkdir -p below/kept
	same 1 "$(cd below && builds pquery -i ../perf.data --symbol-path kept)"

	pidx build -q -o named.pidx
	same "$BOTH" "$(rows symbol -i named.pidx --symbol-path kept)"
	echo 'sample chain=U,1' | mkperf script perf.data
	same "$BOTH" "$(rows symbol -i named.pidx --symbol-path kept)"
	refuses 1 'named.pidx was built with other options, and its recording is not at perf.data' pquery -i named.pidx --no-lines
	same '[unknown] 1' "$(rows symbol --no-lines)"
	refuses 1 'nowhere: No such file' pquery --symfs nowhere
	refuses 2 'expected OBJECT@START' pquery --map-adjust nothing
	refuses 1 'nowhere: No such file' pview --no-browser --symfs nowhere
}

test_an_index_of_zeroes_is_built_anew() {
	two_programs
	truncate -s 100000 perf.data.pidx image
	same "$BOTH" "$(rows symbol --symbol-path kept)"
	refuses 1 'image exists and is not an index' pidx build -o image
}
