# shellcheck shell=bash
# Branch records: --branches, the counts of --annotate, and the profiles for llvm-profgen and BOLT.

BRANCH_EVENT='event fields=0x987 branches=8 : cycles'

# walk BINARY [MKPERF OPTION]...: writes perf.data, with the faults that hardware makes.
walk() {
	llvm-objdump -d --no-show-raw-insn "$1" |
		mkperf branches perf.data --binary "$1" --samples 300 --depth 16 --noise 30 "${@:2}"
}

# tokens [FLAG]...: an optimised program, with the relocations that BOLT wants.
tokens() {
	[[ $(uname -m) = @(x86_64|aarch64) ]] || skip "mkperf walks only through x86 and AArch64"
	compile tokens tokens.c -O2 -g -Wl,-q "$@"
}

# Each distinct entry of perf script as FROM TO MISPREDICT CYCLES COUNT.
entries_by_perf() {
	perf script -f -G -F ip,brstack "$@" | tr -s ' ' '\n' | awk -F / 'NF > 5 && $1 $2 != "0x00x0" {
		print $1, $2, $3 == "M" ? 1 : $3 == "P" ? 0 : "-", $6 ? $6 : "-", 1 }' | add_up
}

entries() {
	pquery -b --sort addr_from,addr_to,mispredict,cycles --format json "$@" |
		jq -r '.events[].rows[] | "\(.addr_from) \(.addr_to) \(.mispredict // "-") \(.cycles // "-") \(.samples)"' |
		unpadded | add_up
}

# table_by_perf [OPTION]...: as `rows` gives it, sorted. Unnamed code is one row, as it is for us.
table_by_perf() {
	perf report -f -b -n --stdio -q -t '|' "$@" | awk -F '|' 'NF > 1 { for (i = 3; i <= NF; i++) {
		gsub(/^ *(\[.\] )?| *$/, "", $i); sub(/kernel.vmlinux/, "kernel.kallsyms", $i)
		if ($i ~ /^-[0-9]+$/) $i += 65536 # perf gives cycles a sign
		printf("%s ", (length($i) >= 16 && $i ~ /^[0-9a-fx]+$/) ? "[unknown]" : $i == "-" ? "" : $i) }; print $2 + 0 }' | add_up
}

test_entries_are_those_of_perf_under_every_filter() {
	local filter
	tokens
	walk tokens
	for filter in '' '--pid 1001' '--tid 1000,1003' '--cpu 2' '--time 1.004,1.0125' '--comms tokens' '--symbols number'; do
		# shellcheck disable=SC2086
		same "$(entries_by_perf $filter)" "$(entries $filter)"
	done
	same "$(entries_by_perf | awk '$3 == 1 && $4 > 22')" "$(entries --where 'mispredict == 1 && cycles > 22')"
	same "$(entries_by_perf | awk '{ print $1, $2, $3, $4, 2 * $5 }')" "$(entries -i perf.data -i perf.data -j 1)"
	pidx verify >/dev/null
}

test_entries_survive_many_blocks_and_tables() {
	tokens
	walk tokens --samples 17000 --depth 48 --processes 1
	same "$(entries_by_perf --time 1.2,2.69)" "$(entries --time 1.2,2.69)"
}

test_tables_are_those_of_perf() {
	local keys=comm,dso_from,symbol_from,symbol_to,cycles
	# perf 6.1 takes a PLT for part of _init, and lets a function without a size reach the next.
	tokens -nostartfiles -e main -fno-plt
	walk tokens --noise 0
	same "$(table_by_perf)" "$(rows $keys -b | add_up)"
	same "$(table_by_perf --sort dso_from,dso_to,mispredict | sed 's/ N / 0 /; s/ Y / 1 /')" "$(rows dso_from,dso_to,mispredict -b | add_up)"
	same "$(pquery -b --sort $keys)" "$(pquery -b)"
	same "$(pquery -b --sort $keys,mispredict --format csv)" "$(pquery -b -F +mispredict --format csv)"
	has "$(rows srcline_from,srcline_to -b)" '^tokens.c:[0-9]+ tokens.c:[0-9]+ [0-9]+$'
}

test_every_form_of_record_gives_the_same_entries() {
	local expected form
	tokens
	walk tokens
	expected=$(entries_by_perf)
	# The types are any branch with a hardware index, and with counters too.
	for form in --big-endian '--branch-type 0x20008' '--big-endian --branch-type 0xa0008' '--pipe --zstd 2'; do
		# shellcheck disable=SC2086
		walk tokens $form
		same "$expected" "$(entries)"
	done
}

test_public_recordings_have_perfs_entries() {
	local public=$TESTS/../../shared/recordings/public keys=comm,dso_from,dso_to,cycles recording empty

	[ -d "$public" ] || skip "there is no ../shared"
	mkdir empty
	for recording in "$public"/autofdo/{hierarchical*.data,perf-vmlinux.data,*.perfdata1} \
		"$public"/quipper/perf.data.{branch-4.14,branch_stack_hw_index,raw_callgraph_branch-3.4}; do
		# perf 6.1 cannot read one of them.
		perf evlist -f -i "$recording" >/dev/null 2>&1 || continue
		pidx build -q "$recording" -o index --symfs empty 2>/dev/null
		same "$(entries_by_perf -i "$recording")" "$(entries -i index)"
		# perf's table also counts the empty entries.
		empty=$(perf script -f -G -F ip,brstack -i "$recording" | tr -s ' ' '\n' | awk '/^0x0.0x0\// { n++ } END { print n + 0 }')
		same "$empty" "$({
			table_by_perf --sort $keys -i "$recording" --symfs empty --no-group -w 20,20,99,99,99
			rows $keys -b -i index | sed -E 's/[0-9]+$/-&/'
		} | add_up | awk '{ differ += $NF < 0 ? -$NF : $NF } END { print differ }')"
	done
}

test_empty_entries_are_no_branches_and_the_unknown_is_missing() {
	with_app <<-EOF
		$BRANCH_EVENT
		mmap kernel start=0xffffffff81000000 length=0x1000 offset=0xffffffff81000000 : [kernel.kallsyms]_text
		sample pid=10 ip=0x10610 branches=0x10510,0x10600,0,0,0,0x10500,0xffffffff81000010,0x20000,0,0 cycles=7,9 mispredicted=1,1,2
		sample ip=0x10610 branches=0,0
		sample ip=0x10610
	EOF
	same '[kernel.kallsyms] [unknown] [unknown] [unknown] 0 1
[unknown] app [unknown] mid 1
app app mid leaf 1 7 1' "$(rows dso_from,dso_to,symbol_from,symbol_to,mispredict,cycles -b 2>/dev/null | add_up)"
	same 'leaf 3' "$(rows symbol)"
	same 'app;leaf 3' "$(stacks -b)"
	same 'addr_from,symbol_to
0x0000000000010510,leaf
0x0000000000000000,mid
0xffffffff81000010,[unknown]' "$(pquery -b --samples --format csv -F addr_from,symbol_to)"
	has "$(pquery -b --samples --format csv)" ',stack,addr_from,addr_to,'
	has "$(pquery -b --samples)" ' leaf\+0x10 \(.*\) +10510 mid => 10600 leaf$'
	refuses 2 'needs --branches' pquery --sort symbol_from
}

test_a_build_may_skip_branches() {
	with_app <<-EOF
		$BRANCH_EVENT
		sample ip=0x10610 branches=0x10510,0x10600
	EOF
	pidx build -q --no-branches
	same 'leaf 1' "$(rows symbol)"
	refuses 1 'built with --no-branches' pquery -b
}

test_an_index_from_before_branches_is_built_again() {
	with_app <<-EOF
		$BRANCH_EVENT
		sample ip=0x10610 branches=0x10510,0x10600
	EOF
	pidx build -q -o whole.pidx
	mdb_dump -n -a whole.pidx | sed '/^database=branches/,/^DATA=END/ { s/^database=.*/database=other/ }' |
		mdb_load -n perf.data.pidx 2>/dev/null
	mv perf.data away
	same 'leaf 1' "$(rows symbol)"
	refuses 1 'built before pidx stored them' pquery -b
	mv away perf.data
	same 'mid 1' "$(rows symbol_from -b 2>/dev/null)"
	refuses 2 'listings and profiles select whole samples' pquery -b --annotate leaf --where 'mispredict == 1'
}

test_an_address_follows_its_mapping() {
	with_app <<-EOF
		$BRANCH_EVENT
		sample ip=0x10610 branches=0x10510,0x10600
		mmap start=0x10000 : /other
		sample ip=0x10610 branches=0x10510,0x10600 times=2
	EOF
	same 'other 2
app 1' "$(rows dso_from -b 2>/dev/null)"
}

test_records_of_calls_stay_stacks() {
	with_app <<-EOF
		event fields=0x9a7 branches=0x801 : cycles
		sample chain=U,0x10610 branches=0x10510,0x10600,0x10410,0x10500
	EOF
	same 'app;main;mid;leaf 1' "$(stacks)"
	refuses 1 'needs branch records, from perf record -b' pquery -b
	refuses 1 'needs branch records' pquery --export bolt --dso app
}

test_the_index_grows_with_distinct_paths() {
	local few many
	tokens
	walk tokens --samples 20000 --depth 32 --processes 1 --paths 100
	pidx build -q 2>/dev/null
	few=$(stat -c %s perf.data.pidx)
	walk tokens --samples 20000 --depth 1 --processes 1 --paths 100
	pidx build -q 2>/dev/null
	many=$(stat -c %s perf.data.pidx)
	((few - many < 20000 * 31 / 8)) || fail "31 more branches a sample take $((few - many)) bytes"
}

# The second sample has lost an entry, and the third has been interrupted.
test_annotate_counts_runs_and_branches() {
	[ "$(uname -m)" = x86_64 ] || skip "the code is x86"
	cat >loop.S <<-EOF
		.globl _start; .type _start, @function; .type loop, @function
		_start: call loop; hlt; .size _start, . - _start
		loop: nop; 1: dec %eax; jz 2f; jmp 1b; 2: nop; ret; .size loop, . - loop
	EOF
	gcc -nostdlib -static -Wl,--build-id=none,-Ttext=0x401000 -o loop loop.S
	mkperf script perf.data <<-EOF
		$BRANCH_EVENT
		mmap pid=10 start=0x401000 length=0x1000 offset=0x1000 : $PWD/loop
		sample ip=0x401005 branches=0x40100e,0x401005,0x401009,0x40100d,0x40100b,0x401007,0x401000,0x401006 mispredicted=0,1 times=3
		sample pid=11 ip=0x401005 branches=0x40100e,0x401005,0x401000,0x401006
		sample pid=10 ip=0x401005 branches=0x40100e,0x401005,0x401000,0x401006
		sample ip=0x401005 branches=0x40100b,0x401007,0xffffffff81000020,0x401009,0x401009,0xffffffff81000000,0x401000,0x401006
	EOF
	pidx build -q --symfs / 2>/dev/null
	counts() {
		pquery --annotate loop --format json "$@" | jq -r '.events[].rows[].instructions[] | "\(.runs) \(.taken) \(.mispredicted)"' | paste -sd ,
	}
	same '4 0 0,7 0 0,7 3 3,4 4 0,3 0 0,3 4 0' "$(counts)"
	same '8 0 0,14 0 0,14 6 6,8 8 0,6 0 0,6 8 0' "$(counts -b -i perf.data -i perf.data)"
	has "$(pquery --annotate loop)" '^ +7 +3 +3 +401009: +je'
	has "$(pquery --annotate loop --format csv)" ',0x401009,je .*,7,3,3,$'
	refuses 1 loop pquery --annotate loop --pid 11
}

# same_profile_as_from_perf_script BINARY NAME [PQUERY OPTION]...
same_profile_as_from_perf_script() {
	perf script -f --show-mmap-events -F ip,brstack >script.txt
	pquery --export llvm-profgen --dso "$2" -o counts "${@:3}"
	llvm-profgen-19 --binary "$1" --perfscript script.txt --skip-symbolization -o expected 2>/dev/null
	has "$(cat counts)" '^[0-9a-f]+-[0-9a-f]+:[1-9]'
	cmp expected counts
	llvm-profgen-19 --binary "$1" --perfscript script.txt --format text -o expected 2>/dev/null
	llvm-profgen-19 --binary "$1" --unsymbolized-profile counts --format text -o actual 2>/dev/null
	cmp expected actual
}

# same_counts_as_perf2bolt BINARY NAME [PQUERY OPTION]...
same_counts_as_perf2bolt() {
	command -v perf2bolt-22 >/dev/null || skip 'there is no BOLT 22'
	pquery --export bolt --dso "$2" -o counts "${@:3}"
	perf2bolt-22 "$1" -p perf.data -o expected >said 2>&1 || fail "$(cat said)"
	perf2bolt-22 "$1" --pa -p counts -o actual >said 2>&1 || fail "$(cat said)"
	has "$(cat actual)" '^1 [a-z]'
	same "$(sort expected)" "$(sort actual)"
}

LAYOUTS=(-pie '-no-pie -fno-pie' '-shared -fPIC' '-pie -fuse-ld=lld' '-no-pie -fuse-ld=lld -fno-plt')

test_profiles_are_those_of_llvm_profgen_for_every_layout() {
	local flags
	for flags in "${LAYOUTS[@]}"; do
		# shellcheck disable=SC2086
		tokens $flags
		walk tokens
		same_profile_as_from_perf_script tokens ./tokens
		has "$(cat actual)" '^[a-z]+:[1-9]'
	done
}

test_counts_are_those_of_perf2bolt_for_every_layout() {
	local flags
	for flags in "${LAYOUTS[@]}"; do
		# shellcheck disable=SC2086
		tokens $flags
		walk tokens
		same_counts_as_perf2bolt tokens tokens
	done
}

test_profiles_of_a_real_recording_are_those_of_the_readers() {
	local public=$TESTS/../../shared/recordings/public/autofdo name=propeller_sample_1.bin.gen

	[ -d "$public" ] || skip "there is no ../shared"
	install "$public/propeller_sample_1.bin" $name
	cp "$public/propeller_sample_1.perfdata1" perf.data
	pidx build -q --symbol-path . 2>/dev/null
	same_profile_as_from_perf_script $name $name
	same_counts_as_perf2bolt $name $name
}

test_profiles_add_up_over_inputs_and_follow_filters() {
	counts() {
		pquery --export bolt --dso tokens "$@" | awk '{ print $1, $2, $3, $4 } NF == 5 { print "M", $2, $3, $5 }'
	}
	tokens
	walk tokens --seed 2 --processes 7
	mv perf.data other.data
	walk tokens
	same "$({ counts; counts -i other.data; } | add_up)" "$(counts -i perf.data -i other.data | add_up)"
	same "$(counts | add_up)" "$({ counts --pid 1000-1001; counts -b --pid 1002-1003; } | add_up)"
	same "$(counts | add_up)" "$({ counts --time ,1.01; counts --time 1.010000001,; } | add_up)"
}

test_a_run_stays_within_one_copy_of_a_binary() {
	with_app <<-EOF
		$BRANCH_EVENT
		mmap start=0x50000 : $PWD/app
		sample ip=0x10610 branches=0x10520,0x10600,0x10410,0x10500
		sample ip=0x50610 branches=0x50530,0x50600,0x10410,0x10500
		sample ip=0x10610 branches=0x10408,0x10600,0x10410,0x10500
	EOF
	same 'f 500 520 1' "$(pquery --export bolt --dso app | grep -v '^B')"
}

test_a_profile_needs_one_build_and_its_file() {
	tokens
	walk tokens --branch-type 0x10
	pidx build -q 2>/dev/null
	refuses 2 'name it with --dso. Branches are in tokens, liboutside.so' pquery --export bolt
	refuses 1 'no branch is in other; they are in tokens' pquery --export bolt --dso other
	refuses 1 'without the file of liboutside.so.*--symbol-path' pquery --export llvm-profgen --dso liboutside.so
	has "$(pquery --export bolt --dso tokens 2>&1 >/dev/null)" 'only some kinds of branches were recorded'
	mv perf.data.pidx old.pidx
	tokens -O1
	walk tokens
	pidx build -q 2>/dev/null
	refuses 1 'a profile is of one build' pquery --export bolt --dso tokens -i perf.data -i old.pidx
	same "$(pquery --export bolt --dso tokens)" "$(pquery --export bolt --dso "$(build_id tokens)" -i perf.data -i old.pidx)"
}
