# shellcheck shell=bash
# --syscalls and --span.

PAIRED=0x105a7 # identifier, ip, tid, time, chain, cpu, period, raw

# with_syscalls [MKPERF OPTION]...: as with_app. `enter NUMBER [FIELD]...` and `leave NUMBER RESULT
# [FIELD]...` are samples. The program has a [vdso] at $VDSO.
with_syscalls() {
	{
		cat <<-EOF
			event type=2 config=7 fields=$PAIRED : raw_syscalls:sys_enter
			field size=8 signed : long id
			field size=8 : unsigned long arg
			print : "NR %ld (%lx)", REC->id, REC->arg
			event type=2 config=8 fields=$PAIRED : raw_syscalls:sys_exit
			field size=8 signed : long id
			field size=8 signed : long ret
		EOF
		app_script
		echo "mmap start=${VDSO:-0x7f0000000000} : [vdso]"
		sed -E 's/^enter (\S+)/sample event=0 raw=8:\1,8:7/; s/^leave (\S+) (\S+)/sample event=1 raw=8:\1,8:\2/'
	} | mkperf script perf.data --arch x86_64 "$@"
	pidx build -q 2>/dev/null
}

# A read in leaf from 2 s to 5 s, and a close in mid that fails, from 6 s to 7 s.
two_calls() {
	with_syscalls <<-EOF
		enter 0 t=2000000000 chain=0x10610,0x10510,0x10410
		leave 0 4 t=5000000000
		enter 3 t=6000000000 chain=0x10520,0x10410
		leave 3 -9 t=7000000000
	EOF
}

test_a_call_has_its_name_its_result_and_the_fields_of_its_entry() {
	two_calls
	same $'read 3000000000 4 null 7 1\nclose 1000000000 -9 EBADF 7 1' \
		"$(rows syscall,duration,ret,errno,arg --syscalls 2>&1 | sed 's/  / null /')"
	same 'NR 3 (7) 1' "$(rows trace --syscalls --where 'errno == EBADF && duration < 2s')"
	has "$(pquery --syscalls)" '25.00% +1 +1 +1.00 s .* close$'
	has "$(pquery --syscalls --format csv -F syscall,errors)" ',close,1$'
	has "$(pquery --syscalls --top-symbols)" '75.00% .* leaf$'
	same 'app;main;mid;leaf 3000000000' "$(pquery --syscalls --folded --where 'duration > 2s')"
	has "$(pquery --syscalls --samples)" '6.000000: 1000000000 syscalls: close = -9 EBADF$'
	same 4 "$(pidx info --format json | jq .samples)"
	pidx verify
}

test_every_view_takes_calls() {
	local view

	two_calls
	for view in --children -g --tree '--callers leaf' '--callees mid' --timeline=symbol '--annotate leaf' --samples \
		--flamegraph '--top-symbols '{'--symbol leaf','--focus leaf','--ip 0x10610','--hide mid'} '--export '{firefox,speedscope}; do
		# shellcheck disable=SC2086
		has "$(pquery --syscalls $view)" 'leaf|mid'
	done
	has "$(pquery --syscalls --export pprof | gunzip | strings)" leaf
	has "$(pquery --syscalls --histogram duration)" ' s '
	has "$(pquery --syscalls --list-fields)" 'duration +duration'
}

test_times_are_printed_as_times() {
	two_calls
	has "$(pquery --syscalls --annotate leaf)" '100.00% +3.00 s +0'
	has "$(pquery --syscalls --annotate mid)" 'With its callees it has 4.00 s, and itself 1.00 s'
	has "$(pquery --syscalls --annotate mid --weight samples)" 'it has 2 samples, and itself 1$'
	has "$(pquery --syscalls --tree -g period)" '[| ]--3.00 s--leaf'
	has "$(pquery --syscalls --sort period --where 'period > 2s')" ' 3.00 s$'
	has "$(pquery --syscalls --histogram period)" ' s '
	has "$(pquery --syscalls --children --weight duration)" 'sum of duration 4.00 s'
	lacks "$(pquery --syscalls --children --weight duration)" 000000
	mv perf.data.pidx base.pidx
	with_syscalls <<<$'enter 39 t=1000000000\nleave 39 10 t=1000004000'
	has "$(pquery --syscalls --diff base.pidx)" '\+4.00 us +0 ns .* getpid$'
}

test_windows_and_steps_cut_calls() {
	two_calls
	same $'app;main;mid 500000000\napp;main;mid;leaf 1000000000' "$(pquery --syscalls --folded --time 4,6.5)"
	same 'app;main;mid 1' "$(stacks --syscalls --time 4,6.5)"
	same '[1000000000,1000000000,1000000000,0,1000000000,0]' \
		"$(pquery --syscalls --timeline --time-quantum 1s --format json | jq -c '.events[0].series')"
}

test_calls_of_several_recordings_are_added_and_compared() {
	two_calls
	mv perf.data.pidx base.pidx
	with_syscalls <<<$'enter 0 chain=0x10610\nleave 0 -11'
	same $'read 7 2\nclose 7 1' "$(rows syscall,arg --syscalls -i perf.data -i base.pidx)"
	same $'read 1000 3000000000 1 0\nclose 0 1000000000 0 1' "$(pquery --syscalls --diff base.pidx --format json |
		jq -r '.events[].rows[] | "\(.syscall) \(.period) \(.base_period) \(.errors) \(.base_errors)"')"
}

test_calls_are_named_for_the_architecture_and_the_process() {
	local arch vdso number name

	while read -r arch vdso number name; do
		VDSO=$vdso with_syscalls --arch "$arch" <<<"enter $number"$'\n'"leave $number 0"
		same "$name 1" "$(rows syscall --syscalls)"
	done <<-EOF
		x86_64 0x7f0000000000 4 stat
		x86_64 0xf7000000 4 write
		x86_64 0xf7000000 0x40000001 write
		i686 0x7f0000000000 4 stat
		aarch64 0x7f0000000000 64 write
		aarch64 0xf7000000 64 getppid
		armv7l 0xb7000000 0xf0005 set_tls
		ppc64le 0x7f0000000000 205 madvise
		s390x 0x3ff00000000 219 madvise
		s390x 0x7f000000 219 syscall_219
		riscv64 0x3f00000000 57 close
		mips64 0x7f0000000000 4 syscall_4
		x86_64 0x7f0000000000 -101 syscall_-101
	EOF
}

test_a_call_by_int_0x80_has_its_32_bit_name() {
	with_syscalls <<-EOF
		ksymbol start=0xffffffffc0000000 length=0x100 : do_int80_emulation
		ksymbol start=0xffffffffc0001000 length=0x100 : do_syscall_64
		enter 20 kernel=1 chain=K,0xffffffffc0000010,U,0x10610
		leave 20 10
		enter 20 kernel=1 chain=K,0xffffffffc0001010,U,0x10610
		leave 20 4
	EOF
	same $'getpid 10 1\nwritev 4 1' "$(rows syscall,ret --syscalls | sort)"
}

test_what_has_no_pair_is_counted() {
	with_syscalls <<-EOF
		leave 59 0
		enter 0
		leave 1 0
		enter 15
		leave -1 -4
		enter 322
		exec : other
		leave 59 0
		leave 1 0 cpu=2 times=2 tid=11
		enter 0 cpu=1
		record type=2 words=0,5 cpu=2
		leave 0 0 cpu=1
		enter 231
	EOF
	same $'execveat 0\nrt_sigreturn 0' "$(pquery --syscalls --format json 2>/dev/null |
		jq -r '.events[].rows[] | "\(.syscall) \(.errors)"' | sort)"
	has "$(pquery --syscalls 2>&1)" \
		'left out: 2 entries without an exit, 4 exits without an entry, 1 pair during which records were lost'
}

test_events_of_single_calls_are_paired() {
	mkperf script perf.data <<-EOF
		event type=2 config=7 fields=$PAIRED : syscalls:sys_enter_read
		field size=8 : unsigned long fd
		event type=2 config=8 fields=$PAIRED : syscalls:sys_exit_read
		field size=8 signed : long ret
		event type=2 config=9 fields=$PAIRED : syscalls:sys_enter_readv
		field size=8 : unsigned long fd
		event type=2 config=10 fields=$PAIRED : syscalls:sys_exit_readv
		field size=8 signed : long ret
		sample event=0 raw=8:3
		sample event=1 raw=8:-512
		sample event=0 raw=8:4
		sample event=3 raw=8:0
		sample event=2 raw=8:5
		sample event=3 raw=8:-11
	EOF
	same $'read 3 ERESTARTSYS 1\nreadv 5 EAGAIN 1' "$(rows syscall,fd,errno --syscalls 2>/dev/null | sort)"
}

test_recordings_that_cannot_be_paired_say_what_to_record() {
	with_app <<<'sample ip=0x10610'
	pidx build -q 2>/dev/null
	refuses 1 "perf record -e 'raw_syscalls" pquery --syscalls
	refuses 1 'needs the event a; .* There are: cpu-clock' pquery --span a,b
	refuses 2 'is not two events' pquery --span a
	refuses 2 'two kinds of rows' pquery --span a,b --syscalls
	with_syscalls <<<$'enter 0 period=10\nleave 0 0'
	refuses 1 'record with -c 1' pquery --syscalls
	refuses 1 'record with -c 1' pquery --span sys_enter,sys_exit
	refuses 2 'the same event' pquery --span sys_exit,sys_exit
}

# Each word is an entry of that number, or `-` for an exit. They come a microsecond apart.
probes() {
	local word

	{
		cat <<-EOF
			event type=2 config=7 fields=$PAIRED : probe_app:f
			field size=8 : u64 depth
			event type=2 config=8 fields=$PAIRED : probe_app:f__return
			field size=8 : unsigned long __probe_ret_ip
			field size=8 : u64 arg1
		EOF
		for word; do
			case $word in
			-) echo 'sample event=1 raw=8:0,8:42' ;;
			exec) echo 'exec : other' ;;
			*) echo "sample event=0 raw=8:$word" ;;
			esac
		done
	} | mkperf script perf.data
	rows depth,duration,ret --span f,f__return 2>/dev/null | sort -n
}

test_probes_nest_as_deep_as_the_kernel_follows_them() {
	same $'1 5000 42 1\n2 1000 42 1\n3 1000 42 1' "$(probes 1 2 - 3 - -)"
	same '2 1000 42 1' "$(probes 1 exec 2 - -)"
	# shellcheck disable=SC2046
	same $'100 1000 42 1\n101 1000 42 1' "$(probes {1..70} - 100 - $(printf -- '- %.0s' {1..63}) 101 -)"
}

test_pairs_are_those_of_a_naive_model() {
	local seed

	for seed in 0 1 2 3 6 7; do
		python3 "$TESTS/programs/check_spans.py" $seed
	done
}

test_calls_are_those_of_perf_trace() {
	compile caller caller.c -pthread
	perf trace record -q -N -B --no-bpf-event -m 256 -o perf.data -- ./caller >/dev/null 2>&1 || skip "perf may not record system calls here"
	may_exit 139 perf trace -s -i perf.data -o summary 2>/dev/null || skip "this perf trace crashes on its own recording, as 6.12 does"
	# perf counts the exits that have no entry too: of the first execve, and of clone in the child.
	awk '/ events, / { tid = $2; gsub(/[(),]/, "", tid) } NF == 8 && $2 ~ /^[0-9]+$/ { print tid, $1, $2, $3, $4, $5, $7 }' summary |
		grep -vE ' (clone3?|execve) ' | sort >theirs
	pquery --syscalls --sort tid,syscall --format json 2>/dev/null |
		jq -r '.events[].rows[] | [.tid, .syscall, .samples, .errors, (.stats | .sum, .min, .max | . / 1e6)] | join(" ")' |
		grep -vE ' (clone3?|execve) ' | sort >ours
	same "$(cut -d ' ' -f 1-4 theirs)" "$(cut -d ' ' -f 1-4 ours)"
	# It rounds the times to microseconds.
	same '' "$(paste theirs ours | awk '{ for (i = 5; i <= 7; i++) if (($i - $(i + 7)) ^ 2 > 0.0006 ^ 2) print }')"
	has "$(rows syscall --syscalls 2>/dev/null)" '^getppid 500$'
}
