# shellcheck shell=bash
# --samples -F, --ns and --header, against the bytes of perf script.

# as_perf OPTION...: both print the same. perf 6.1 shows no inlined frames in a chain of frame pointers.
as_perf() {
	echo "with $*"
	perf script --no-inline "$@" >expected 2>perf.err || fail "$(cat perf.err)"
	pquery --samples --no-inline "$@" >actual
	[ -s expected ] || fail "perf printed nothing"
	diff -u expected actual | head -n 20 >&2 || true
	cmp expected actual
}

# A program without libraries, so that every name is its own and has no alias.
alone() {
	[[ $(perf --version) = *' 6.1'[!0-9]* ]] || skip "the layout is that of perf 6.1"
	compile app alone.c -g -static -nostdlib -fno-stack-protector -Wl,--eh-frame-hdr
}

test_fields_are_those_of_perf_script() {
	local fields
	alone
	record --no-bpf-event --all-user --sample-cpu -k CLOCK_MONOTONIC -e page-faults/period=1/ -- ./app
	as_perf
	as_perf --ns
	touch -d 2020-02-02 perf.data
	TZ=Asia/Tokyo as_perf --header
	# Without the file, the date is that of the clock.
	mv perf.data moved.data
	same "# captured on    : $(TZ=Asia/Tokyo date -d "@$(pidx info | sed -n 's/^# reference time.* = \(.*\) (TOD).*/\1/p')" '+%a %b %e %T %Y')" \
		"$(TZ=Asia/Tokyo pquery --samples --header | sed -n 2p)"
	mv moved.data perf.data
	for fields in comm pid tid,pid ip,sym,period time,event,cpu ip,dso +pid -comm,-period -ip sw:-cpu \
		sw:comm,tid hw:comm comm,trace; do
		as_perf -F "$fields"
	done
	TZ=Asia/Tokyo as_perf -F tod,time
	as_perf -F tod --ns
	as_perf -F sw:tid -F +pid
	as_perf -F +pid -F -comm
	as_perf -F ip,srcline
	perf record -q -N --no-bpf-event -e cpu-clock:u -o - -- ./app >pipe.data
	as_perf -i pipe.data --header
}

test_stacks_are_those_of_perf_script() {
	local stacks
	alone
	for stacks in fp dwarf; do
		record --no-bpf-event --all-user --call-graph $stacks -- ./app
		as_perf
		as_perf -F comm,ip
		as_perf -F comm,tid,time
		as_perf -F +pid,-symoff
		as_perf -G
	done
	as_perf -F ip,sym,srcline
}

test_tracepoints_are_those_of_perf_script() {
	alone
	perf record -q -N --no-bpf-event -e raw_syscalls:sys_enter -o probe.data -- true 2>/dev/null || skip "perf may not record tracepoints here"
	perf record -q -N --no-bpf-event -e raw_syscalls:sys_enter,sched:sched_process_exec,cpu-clock:u -- ./app
	as_perf
	as_perf -F +pid --ns
	as_perf -F comm,period,trace
	as_perf -F trace:event,trace -F sw:
	as_perf -F trace:+ip
	perf record -q -N --no-bpf-event -g --user-callchains -e raw_syscalls:sys_enter -- ./app
	# pidx begins each stack with the sampled address, also where the chain leaves the kernel out.
	same "$(perf script)" "$(pquery --samples | grep -v kernel.kallsyms)"
	as_perf -F +pid
	as_perf --hide-call-graph
}

test_data_addresses_are_those_of_perf_script() {
	alone
	record --no-bpf-event --all-user -d -W --data-page-size --code-page-size -e page-faults/period=1/ -- ./app
	as_perf
	as_perf -F event,addr,weight,ip,data_page_size,code_page_size
	as_perf -F event,addr,dso
	same "$(perf script -F event,data_src | grep page-faults)" "$(pquery --samples -F event,data_src -e page-faults)"
	# perf has no names for .bss, and names what is no variable.
	has "$(pquery --samples -F addr,sym,symoff)" ' pages\+0x7000$'
}

# Tracepoints, a probe in a pipe, memory samples, modules, kernel images and another recorder.
test_public_recordings_are_those_of_perf_script() {
	local recording public=$TESTS/../../shared/recordings/public compared=0
	[ -d "$public" ] || skip "there is no ../shared"
	alone
	mkdir empty
	while read -r recording; do
		echo "$recording"
		pidx build -q "$recording" --symfs empty -o index 2>/dev/null
		perf script -f -i "$recording" --symfs empty --no-itrace 2>/dev/null </dev/null | cmp - <(pquery -i index --samples)
		compared=$((compared + 1))
	done < <(find "$public" -type f -regextype egrep -regex \
		'.*/(damon.perf.data|probe.data.stream|perf_g_fp.data|perf.data.(weight_struct|callgraph-3.8|piped.extradata|powerpc.DERIVED-filemode|raw_callgraph_branch-3.4))')
	same 8 $compared
}

test_jit_frames_show_their_map() {
	mkdir -p root/tmp
	echo '7000100 100 compiled' >root/tmp/perf-10.map
	mkperf script perf.data <<-EOF
		exec pid=10 : vm
		mmap start=0x7000000 length=0x1000 : //anon
		sample chain=U,0x7000110,0x7000120
	EOF
	same $'\n\t         7000110 compiled+0x10 (/tmp/perf-10.map)\n\t         7000120 compiled+0x20 (/tmp/perf-10.map)' \
		"$(pquery --symfs root --samples -F ip,sym,symoff,dso)"
}

test_a_field_that_cannot_be_given_is_an_error() {
	with_app <<<'sample ip=0x10610'
	pidx build -q
	refuses 1 "recorded without 'addr'; it takes perf record -d" pquery --samples -F +addr
	refuses 1 'no time of day' pquery --samples -F tod
	refuses 2 "does not hold perf's field 'iregs'" pquery --samples -F comm,iregs
	refuses 2 "'comn' is none of perf script's fields" pquery --samples -F comn
	refuses 2 "'soft' is no type of event" pquery --samples -F soft:comm
	refuses 2 'either all fields' pquery --samples -F comm,+pid
	refuses 2 'names no field' pquery --samples -F ''
	refuses 2 'only tracepoints' pquery --samples -F sw:trace
	refuses 2 'symoff needs sym' pquery --samples -F ip,symoff
	refuses 2 'srcline needs ip' pquery --samples -F srcline
	refuses 2 '-F goes with' pquery --folded -F comm
	refuses 2 'go with text' pquery --samples --ns --format json
}
