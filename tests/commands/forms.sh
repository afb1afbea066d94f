# shellcheck shell=bash
# Every form of recording gives the answers that the writer knows to be true.

all_answers() {
	pquery -i "$1" --folded --event cpu-clock
	pquery -i "$1" --folded --event task-clock
	pquery -i "$1" --sort comm,pid,tid,cpu,dso,symbol,addr --format json
	pquery -i "$1" --callgraph --merge-recursive --time 20%-70%
}

test_same_answers_in_every_form() {
	local seed order width container first
	for seed in 1 2; do
		first=
		for order in '' --big-endian; do for width in '' --32-bit; do
			for container in '' --pipe '--zstd 1' '--zstd 2' '--pipe --zstd 2'; do
				# shellcheck disable=SC2086
				mkperf random perf.data --seed "$seed" --samples 1500 --processes 12 --events 2 --symfs root --truth truth \
					$order $width $container
				pidx build -q --symfs root
				all_answers perf.data.pidx >answers
				[ -n "$first" ] || { first=1 && cp answers first; }
				cmp first answers || fail "differs: seed $seed $order $width $container"
			done
			same example "$(pidx info --format json | jq -r .hostname)"
		done; done
		same "$(truth_of cpu-clock)" "$(pquery --folded --event cpu-clock)"
		same "$(truth_of task-clock)" "$(pquery --folded --event task-clock)"
	done
}

test_header_of_a_32_bit_big_endian_writer() {
	mkperf random perf.data --big-endian --32-bit --samples 10
	has "$(pidx info)" '^# arch : ppc$'
	has "$(pidx info)" '^# event : name = cpu-clock, id = \{ 100 \}, type = 1, size = 128, sample_type = IP\|TID\|TIME\|CALLCHAIN\|CPU\|PERIOD, sample_id_all = 1$'
}

test_old_and_new_attrs_and_magic() {
	local form
	mkperf random perf.data --samples 300 --symfs root --truth truth
	for form in '--attr-size 64 --old-magic' '--attr-size 72 --old-magic --big-endian' '--attr-size 200' '--attr-size 144 --pipe'; do
		# shellcheck disable=SC2086
		mkperf random perf.data --samples 300 --symfs root $form
		pidx build -q --symfs root
		same "$(truth_of cpu-clock)" "$(pquery --folded)"
	done
}

test_filters_select_what_the_truth_says() {
	mkperf random perf.data --samples 90000 --processes 9 --depth 6 --functions 30 --symfs root --truth truth
	pidx build -q --symfs root
	# shellcheck disable=SC2016
	{
		same "$(truth_of cpu-clock '$2 == 1002')" "$(pquery --folded --pid 1002)"
		same "$(truth_of cpu-clock '($3 == 1001 || $3 == 1004)')" "$(pquery --folded --tid 1001,1004)"
		same "$(truth_of cpu-clock '$4 >= 1 && $4 <= 2')" "$(pquery --folded --cpu 1-2)"
		same "$(truth_of cpu-clock '$7 ~ /^app[01];/')" "$(pquery --folded --comm app0 --comm app1)"
		same "$(truth_of cpu-clock '$5 >= 2.5e9 && $5 <= 4e9 && $2 == 1000')" "$(pquery --folded --time 2.5,4 --pid 1000)"
	}
}

test_answers_do_not_depend_on_threads() {
	local jobs
	mkperf random perf.data --samples 100000 --processes 40 --depth 14 --events 2 --symfs root
	for jobs in 1 2 7; do
		pidx build -q --symfs root -j "$jobs"
		{
			pquery -j "$jobs" --folded --event cpu-clock
			pquery -j "$jobs" --callgraph=graph,0.01,caller --sort comm
			pquery -j "$jobs" --callgraph=fractal,5,address --limit 3 --format json
			pquery -j "$jobs" --sort tid,symbol --weight samples
			pidx health
		} | md5sum >"answers.$jobs"
		cmp answers.1 "answers.$jobs"
	done
}

test_standard_input() {
	mkperf random file.data --samples 2000 --symfs root --truth truth
	mkperf random - --pipe --zstd 1 --samples 2000 | pidx build - -q --symfs root -o piped.pidx
	same "$(truth_of cpu-clock)" "$(pquery -i piped.pidx --folded)"
	same 600 "$(stat -c %a piped.pidx)"
	pidx build -q --symfs root - <file.data
	same "$(truth_of cpu-clock)" "$(pquery --folded)"
	same '' "$(find . -name '*pidx-tmp*')"
}

test_killed_recorder() {
	mkperf random perf.data --unfinished --samples 500 --symfs root --truth truth
	printf '\11\0\0\0\2\0\200\0abcd' >>perf.data
	has "$(pidx build --symfs root 2>&1)" 'incomplete: the recorder did not finish.* 12 bytes'
	same "$(truth_of cpu-clock)" "$(pquery --folded)"
}

test_compressed_data_whose_end_perf_never_wrote() {
	{
		mkperf random - --pipe --samples 10
		printf '\x51\0\0\0\0\0\x14\0\x28\xb5\x2f\xfd\x00\x38\x18\0\0abc'
	} >perf.data
	has "$(pidx build 2>&1)" 'incomplete: .*perf left the end of its compressed data unwritten'
	has "$(pidx health)" 'record again, or without -z'
	printf 'abc' >>perf.data
	has "$(pidx build 2>&1)" 'incomplete: the recording is cut short or ends in junk'
}

test_cut_short() {
	local size
	with_app <<<'sample chain=U,0x10610 times=100'
	size=$(pidx info --format json | jq -r '.header[] | select(startswith("feat offset")) | sub(".*: "; "")')
	rm perf.data.pidx
	# A sample takes 80 bytes: 10 are gone, and half of another.
	truncate -s $((size - 840)) perf.data
	has "$(pidx build --symfs / 2>&1)" 'incomplete: the recording is cut short: 880 bytes of records are missing'
	same 'app leaf 89' "$(rows comm,symbol)"
}

test_unknown_records_and_auxtrace_are_skipped() {
	local form
	for form in '' --pipe; do
		with_app $form <<-EOF
			sample chain=U,0x10610
			record type=40 words=1,2
			record type=32769
			record type=71 words=4096,0,0,0,0 after=4096
			sample chain=U,0x10510
		EOF
		same 'leaf 1
mid 1' "$(rows symbol)"
		has "$(pidx health)" '2 records and 0 header features of unknown types were skipped'
	done
}

test_sample_read_groups_give_increases() {
	with_app <<-EOF
		event fields=0x10137 read=0x1f : cycles
		event fields=0x10137 read=0x1f : instructions
		sample chain=U,0x10610 counters=100,10,101,700
		sample chain=U,0x10510 counters=100,25,101,700
		sample chain=U,0x10610 counters=100,27,101,1000
	EOF
	same 'cycles mid 1 15
cycles leaf 2 12
instructions leaf 2 1000' "$(pquery --format json | jq -r '.events[] | .name + (.rows[] | " \(.symbol) \(.samples) \(.period)")')"
}

test_period_comes_from_the_attr() {
	with_app <<<$'event fields=7 period=500 type=0 config=1 flags=0x40020 precise=2\nsample ip=0x10610 times=3'
	same 'instructions:uhpp 1500' "$(pquery --format json | jq -r '.events[] | "\(.name) \(.period)"')"
}

test_guest_samples_stay_apart() {
	with_app <<-EOF
		mmap mode=5 start=0x10000 : /guest/file
		sample mode=5 chain=GU,0x10610
		sample mode=4 chain=GK,0x10610 times=2
		sample chain=U,0x10610 times=3
	EOF
	same 'app leaf 3
[guest.kernel.kallsyms] [unknown] 2
[guest] [unknown] 1' "$(rows dso,symbol)"
}

test_deferred_chains_are_joined() {
	with_app <<-EOF
		ksymbol start=0xffff0000 length=0x100 : in_kernel
		sample kernel chain=K,0xffff0010,D,77 times=2
		sample kernel chain=K,0xffff0010,D,78
		record type=22 tid=11 words=78,1,0x10510
		record type=22 words=77,3,0x10610,0x10520,0x10420
	EOF
	same 'app;in_kernel 1
app;main;mid;leaf;in_kernel 2' "$(stacks)"
	same 'deferred  1' "$(findings)"
}

test_leaf_is_the_sampled_address() {
	with_app <<-EOF
		event : plain
		event precise=2 : precise
		sample ip=0x10610 chain=U,0x10520,0x10420
		sample ip=0x10510
		sample event=1 ip=0x10610 chain=U,0x10618,0x10520
	EOF
	same 'app;main;mid;leaf 1
app;mid 1' "$(stacks --event plain)"
	same 'app;mid;leaf 1' "$(stacks --event precise)"
}

test_lost_and_throttled_are_counted() {
	with_app <<-EOF
		sample chain=U,0x10610 times=10
		record type=2 words=100,7
		record type=13 words=4
		record type=13 mode=0x8000 words=50
		record type=5 words=1,100,100
	EOF
	has "$(pidx build 2>&1)" 'incomplete: 7 samples or other records were lost'
	same '[7,4,1]' "$(pidx info --format json | jq -c '[.lost_records, .lost_samples, .throttles]')"
	same 'lost  7
throttled  0' "$(findings)"
}

test_a_list_of_mappings_that_timed_out_is_reported() {
	printf 'mmap start=0x90000 mode=0x1002 : /lib/last.so\nsample ip=0x10404\n' | with_app
	same 'maps-cut  0' "$(findings)"
}

# Each of these words is the header of a sample of 8 bytes, to a thread that guesses where records begin.
test_samples_that_look_like_records_are_scanned_once() {
	local jobs

	with_app <<<"sample chain=U,0x10604$(printf ',0x8000000000009%.0s' {1..60}) times=30000"
	for jobs in 1 3; do
		pidx build -q -j $jobs
		same 'leaf 30000' "$(rows symbol)"
	done
}

test_no_samples() {
	with_app </dev/null
	same '[{"name":"cpu-clock","samples":0,"rows":[]}]' "$(pquery --format json | jq -c '.events | map({name, samples, rows})')"
	same '' "$(pquery --folded)"
	has "$(pquery --callgraph)" '^# Samples: 0 '
}

test_machine_and_cache_line_of_newer_headers() {
	with_app --pipe <<<$'record type=80 words=33,0x5000000f3\nrecord type=80 words=34,128\nsample ip=0x10610'
	same $'# e_machine : 243\n#   e_flags : 5\n# cacheline size: 128' "$(pidx info | grep -E 'e_machine|e_flags|cacheline|unknown f')"
	lacks "$(findings)" '^unknown'
}
