# shellcheck shell=bash
# The fields of tracepoints, data addresses and cgroups, from the recording to the index and back.

TRACED=0x10587 # identifier, ip, tid, time, cpu, period, raw
ACCESSED=0x21c10f # identifier, ip, tid, time, address, period, weight, source, cgroup

# calls [PRINT FORMAT] [MKPERF OPTION]...: three samples of a tracepoint with a long of $LONG bytes.
calls() {
	local long=${LONG:-8}

	mkperf script perf.data "${@:2}" <<-EOF
		event type=2 config=7 fields=$TRACED : sys:call
		field size=$long signed : long ret
		field size=8 : char comm[8]
		field size=4 align=2 : u16 pair[2]
		print : ${1:-"\"%s = %ld\", REC->comm, REC->ret"}
		sample raw=$long:-9,8=close,2:1,2:65535 times=2
		sample raw=$long:4,8=eightchr,2:3,2:4
	EOF
}

test_a_tracepoint_reads_alike_in_every_form() {
	local form

	for form in '' --big-endian --32-bit '--32-bit --big-endian --pipe' '--pipe --zstd 1'; do
		# shellcheck disable=SC2086
		LONG=$([[ $form = *32* ]] && echo 4 || echo 8) calls '' $form
		same $'close = -9 2\neightchr = 4 1' "$(rows trace)"
		same $'-9 close 65535 2\n4 eightchr 4 1' "$(rows 'trace.ret,trace.comm,trace.pair[1]')"
	done
}

test_longs_and_pointers_have_the_size_of_their_origin() {
	local format='"%ld %lld %zd %%ld %-3lu|%p", REC->ret, 1 << 40, REC->ret, REC->ret, REC->ret'

	calls "$format"
	has "$(rows trace)" '^-9 1099511627776 -9 %ld 18446744073709551607\|0xfffffffffffffff7 2$'
	LONG=4 calls "$format" --32-bit
	has "$(rows trace)" '^-9 1099511627776 -9 %ld 4294967287\|0xfffffff7 2$'
	has "$(rows trace)" '^4 1099511627776 4 %ld 4  \|0x4 1$'
}

test_what_the_library_cannot_print_is_shown_as_pairs() {
	local format

	for format in '"%d", unheard_of(REC->ret)' '"%d", (' '"%900000d", REC->ret'; do
		calls "$format"
		pidx build -q 2>/dev/null
		same $'ret=-9 comm=close pair={1,65535} 2\nret=4 comm=eightchr pair={3,4} 1' "$(rows trace 2>&1)"
	done
	# A division by zero kills the library on x86, and gives a number on Arm.
	for format in '"%d", REC->ret / REC->common_flags' '"%d", 1 % 0'; do
		calls "$format"
		pidx build -q 2>/dev/null
		has "$(rows trace 2>&1)" '^(ret=-9 comm=close pair=\{1,65535\} 2|[01] 3)$'
	done
}

test_the_data_of_a_write_is_printed_as_by_recent_perf() {
	mkperf script perf.data <<-EOF
		event type=2 config=7 fields=$TRACED : sys:write
		field : __data_loc u8[] data
		print : "buf: (%s)", __print_dynamic_array(data, 1)
		sample raw=4:0x3000c,1:0x2f,1:0,1:10
	EOF
	same 'buf: ({0x2f,0x0,0xa}) 47 10 1' "$(rows 'trace,trace.data[0],trace.data[2]' 2>/dev/null)"
	lacks "$(pquery --list-fields)" 'data.3'
}

test_kernel_addresses_in_the_text_are_named() {
	printf '%s\n' 'c0000000 T _text' 'c0000100 t caller' 'c0001000 T _etext' >kallsyms
	mkperf script perf.data <<-EOF
		event type=2 config=7 fields=$TRACED : kmem:alloc
		field size=8 : unsigned long site
		print : "%pS %ps", (void *)REC->site, (void *)REC->site
		mmap kernel old pid=0xffffffff start=0xc0000000 length=0x1000 offset=0xc0000000 : [kernel.kallsyms]_text
		sample pid=1 raw=8:0xc0000123 times=2
		sample raw=8:0xd0000000
	EOF
	pidx build -q --kallsyms kallsyms 2>/dev/null
	same $'caller+0x23 caller 0xc0000123 2\n0xd0000000 0xd0000000 0xd0000000 1' "$(rows trace,trace.site | unpadded)"
}

test_damaged_tracing_data_costs_only_the_trace_fields() {
	local damage

	for damage in s/Dtracing/Dtrashed/ 's/ID: 7/ID: 8/' 's/offset:8;/offset:!;/' 's/field:long/fjeld:long/'; do
		calls
		sed -i "$damage" perf.data
		has "$(pidx build -q 2>&1)" 'a tracepoint has no trace fields'
		same 'tracing sys:call 3' "$(findings | grep ^tracing)"
		same '1 3' "$(rows pid)"
		lacks "$(pquery --list-fields)" '^ *trace'
	done
}

test_raw_data_that_is_too_short_keeps_the_fields_that_it_has() {
	mkperf script perf.data <<-EOF
		event type=2 config=7 fields=$TRACED : sys:open
		field : int fd
		field : __data_loc char[] path
		print : "%d %s", REC->fd, __get_str(path)
		sample raw=4:3,4:0x30010,3=/a times=2
		sample raw=4:5,4:0x3fff0
	EOF
	same $'3 /a 3 /a 2\n5  fd=5 1' "$(rows trace.fd,trace.path,trace 2>/dev/null)"
	same 'tracing sys:open 1' "$(findings | grep ^tracing)"
}

test_fields_of_several_indexes_are_matched_by_name() {
	calls
	mv perf.data first.data
	mkperf script second.data <<-EOF
		event type=2 config=9 fields=$TRACED : sys:call
		field size=16 : char comm[16]
		field signed : int ret
		sample raw=16=close,4:-9 times=4
	EOF
	mkperf script plain.data <<<$'event type=2 config=9 : sys:call\nsample times=7'
	same $'  7\nclose -9 6\neightchr 4 1' "$(rows trace.comm,trace.ret -i first.data -i second.data -i plain.data 2>/dev/null)"
}

test_fields_follow_their_rows_through_many_blocks() {
	{
		printf '%s\n' "event type=2 config=7 fields=$TRACED : sys:call" 'field : int n' 'print : "n=%d", REC->n' 'event : cpu-clock'
		for n in $(seq 40); do
			echo "sample pid=$((n % 7 + 1)) raw=4:$((n % 7 + 1)) times=$((n % 7 ? 1000 : 9000))"
			echo 'sample event=1 times=500'
		done
	} | mkperf script perf.data
	same "$(rows pid -e sys:call 2>/dev/null | awk '{ print $1, $1, "n=" $1, $2 }')" "$(rows pid,trace.n,trace -e sys:call)"
	pidx verify
}

test_memory_samples_have_perfs_words() {
	local form

	for form in '' --big-endian; do
		mkperf script perf.data --arch x86_64 $form <<-EOF
			event type=4 fields=$ACCESSED : loads
			cgroup id=5 : /system.slice/a b.service
			mmap data start=0x70000 length=0x2000 : /var/table
			sample addr=0x71fc8 weight=300 source=0x11868100242 cgroup=5 times=3
			sample addr=0x90040 weight=7 source=0x2656800844 cgroup=6 times=2
			sample source=0x5080021 cgroup=5
		EOF
		same $'0x71fc8 0x71fc0 0x71000 table 3\n0x90040 0x90040 0x90000 [unknown] 2\n    1' "$(rows daddr,dcacheline,dpage,dso_daddr 2>/dev/null | unpadded)"
		same $'300 LOAD LFB/MAB hit L1 or L2 hit None No 3\n7 STORE Remote L3 hit N/A or L2 miss HitM Yes 2' \
			"$(rows local_weight,op,mem,tlb,snoop,locked --where 'daddr > 0')"
		same $'/system.slice/a b.service 4\n[unknown] 2' "$(rows cgroup)"
	done
}

test_addresses_that_are_all_zero_take_no_room() {
	mkperf script plain.data <<<$'event fields=0x10107 : cpu-clock\nsample times=20000'
	mkperf script zeroes.data <<<$'event fields=0x1810f : cpu-clock\nsample source=0x5080021 times=20000'
	lacks "$(pquery -i zeroes.data --list-fields 2>/dev/null)" 'daddr|snoop'
	# With more threads, the size depends on the order in which they write.
	pidx build -q -j 1 plain.data 2>/dev/null
	pidx build -q -j 1 zeroes.data 2>/dev/null
	same "$(wc -c <plain.data.pidx)" "$(wc -c <zeroes.data.pidx)"
}

test_the_kernels_variables_are_named() {
	printf '%s\n' 'c0000000 T _text' 'c0001000 T _etext' 'c0002000 D jiffies' 'c0002000 D _sdata' 'c0002008 D _edata' \
		'c0003000 B __bss_start' 'c0003000 b counters' 'c0003100 B __bss_stop' >kallsyms
	mkperf script perf.data <<-EOF
		event type=4 fields=$ACCESSED : loads
		mmap kernel old pid=0xffffffff start=0xc1000000 length=0x1000 offset=0xc1000000 : [kernel.kallsyms]_text
		sample pid=1 addr=0xc1002004 times=4
		sample addr=0xc1003080 times=3
		sample addr=0xc1002800
		sample addr=0xc1003200
	EOF
	pidx build -q --kallsyms kallsyms 2>/dev/null
	same $'[kernel.kallsyms] jiffies 4\n[kernel.kallsyms] counters 3\n[unknown] [unknown] 2' "$(rows dso_daddr,symbol_daddr)"
}

test_page_faults_name_variables_with_any_linker() {
	local flags

	for flags in '' -no-pie -static -fuse-ld=lld -fuse-ld=mold; do
		compile toucher toucher.c $flags
		may_record
		perf record -q -N -e page-faults:u -c 1 -d ./toucher
		same $'in_bss 40\nin_data 6' "$(rows symbol_daddr --symbol touch --where 'symbol_daddr ~ "in_*"' 2>/dev/null)"
		same $'anon 9' "$(rows dso_daddr --symbol touch --where 'symbol_daddr == "[unknown]"')"
	done
	same "$(perf script -F addr | awk '{ print "0x" $1, 1 }' | add_up)" "$(rows daddr | unpadded | sort)"
	same "$(perf report --stdio -q -n --mem-mode --sort dso_daddr -t '|' | awk -F '|' 'NF { gsub(/ /, ""); print $3, $2 }' | add_up)" "$(rows dso_daddr | add_up)"
}

test_memory_that_replaces_a_library_does_not_get_its_names() {
	with_app <<-EOF
		event type=4 fields=$ACCESSED : loads
		sample ip=0x10410 addr=0x10610 times=2
		mmap data start=0x10600 length=0x100 : //anon
		sample ip=0x10410 addr=0x10610
	EOF
	same $'app leaf 2\nanon [unknown] 1' "$(rows dso_daddr,symbol_daddr)"
}

test_variables_are_not_named_from_another_build() {
	compile toucher toucher.c
	may_record
	perf record -q -N -e page-faults:u -c 1 -d ./toucher
	compile toucher toucher.c -O2 -Din_bss=renamed
	lacks "$(rows symbol_daddr 2>/dev/null)" 'renamed|in_data'
}

# The text of each sample, from perf and from us.
same_text_as_perf() {
	same "$(perf script -F trace | sed 's/^ *//; s/ *$/ 1/' | add_up)" "$(rows trace 2>/dev/null | add_up)"
}

test_tracepoints_have_the_text_that_perf_prints() {
	compile toucher toucher.c
	perf record -q -N -e raw_syscalls:sys_enter,raw_syscalls:sys_exit,signal:signal_generate,sched:sched_switch \
		-e sched:sched_process_exec,kmem:kmalloc,timer:hrtimer_start ./toucher || skip 'perf may not record tracepoints here'
	same_text_as_perf
	same '-9 3' "$(rows trace.ret -e raw_syscalls:sys_exit --where 'ret == -9')"
	same '1001 3' "$(rows 'trace.args[0]' -e raw_syscalls:sys_enter --where 'args[0] == 1001')"
	same './toucher 1' "$(rows trace.filename -e sched:sched_process_exec)"
}

test_a_uprobe_has_its_arguments() {
	local name=pidx_test_$$:probed

	[ "$(uname -m)" = x86_64 ] || skip 'the registers are those of x86-64'
	compile toucher toucher.c
	perf probe -q -x toucher --add "$name=probed word=+0(%di):string number=%si:s64" || skip 'perf may not add probes here'
	# shellcheck disable=SC2064
	trap "perf probe -q --del $name" EXIT
	perf record -q -N -e "$name" ./toucher
	same_text_as_perf
	same 'seven -7 3' "$(rows trace.word,trace.number)"
}

test_cgroups_are_those_that_perf_reports() {
	may_record
	perf record -q -N -e page-faults:u -c 1 --all-cgroups true || skip 'perf may not record cgroups here'
	same "$(perf report --stdio -q -n --sort cgroup | awk 'NF { print $3, $2 }')" "$(rows cgroup 2>/dev/null)"
}

# An index of the release before fields were stored, whose recording `calls` writes anew.
old_index() {
	needs_kept_indexes
	xz -dc "$TESTS/indexes/before-fields.xz" >perf.data.pidx
}

test_an_older_index_says_which_field_it_lacks() {
	old_index
	same '1 3' "$(rows pid)"
	refuses 1 'perf.data.pidx lacks the field .trace.ret.: it was built before' pquery --sort trace.ret
	mv perf.data.pidx old.pidx
	calls
	pidx build -q -o new.pidx 2>/dev/null
	rm perf.data
	same '1 6' "$(rows pid -i old.pidx -i new.pidx)"
	refuses 1 'old.pidx lacks the field' pquery -i new.pidx --diff old.pidx --where 'ret < 0'
}

test_an_older_index_is_built_again_only_for_a_field() {
	local input

	calls
	for input in perf.data perf.data.pidx; do
		old_index
		cp perf.data.pidx kept
		same '1 3' "$(rows pid -i $input)"
		cmp kept perf.data.pidx
		same $'-9 2\n4 1' "$(rows trace.ret -i $input 2>/dev/null)"
	done
}
