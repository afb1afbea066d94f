# shellcheck shell=bash
# pidx record: with a mock perf for what it decides, and with real ones for what comes of it.

# mock_perf [REFUSED]: a perf that fails if its words match that pattern. It logs them to `ran`, and
# for a recording it copies an example, and runs the command.
mock_perf() {
	mkdir -p bin example
	[ -e example/perf.data ] || mkperf example example
	printf '%s' "${1:-^$}" >refused
	cat >bin/perf <<-'EOF'
		#!/bin/bash
		if [ "$2" = -h ]; then
			printf '\n    %s' '-a, --all-cpus  all' '-c, --count <n>  period' '-e, --event <event>  event' \
				"-F, --freq <freq or 'max'>" '-g    stacks' '-k, --clockid <clockid>' '-m, --mmap-pages <pages[,pages]>' \
				'-o, --output <file>' '-q, --quiet  quiet' '-z, --compression-level[=<n>]' '    --buildid-mmap  ids' \
				'    --call-graph <mode[,size]>' '    --filter <filter>' >&2
			exit 129
		fi
		[[ ! $* =~ $(<refused) ]] || exit 255
		[[ $* != *'-o - '* ]] || exit 0
		echo "${*:2}" | sed -E 's/-m [0-9]+M/-m SIZE/' >ran
		cp example/perf.data perf.data
		while [ $# != 0 ] && [ "$1" != -- ]; do shift; done
		exec "${@:2}"
	EOF
	chmod +x bin/perf
	PATH=$PWD/bin:$PATH
}

# runs WORDS OPTION...: with those options, perf gets these words before its -o.
runs() {
	pidx record "${@:2}" -- true 2>said
	same "$1 -o perf.data -- true" "$(cat ran)"
}

base='--buildid-mmap -k monotonic -m SIZE'

test_defaults_give_way_to_options_of_perf() {
	mock_perf
	runs "$base --call-graph dwarf,16384 -F 999"
	has "$(cat said)" '^pidx: perf record --buildid-mmap -k monotonic -m [0-9]+M .* -- true$'
	has "$(cat said)" '^pidx: indexed [0-9]+ samples'
	runs "$base -a -g -F 99 -z3" -agF99 -z3
	runs "$base --call-graph fp --event a:b --filter x > 1" --call-graph=fp --ev a:b --filter 'x > 1'
	runs '--buildid-mmap -g -k raw -m 8 -c 5 --no-such -X -p 7,8' -g -k raw -m8 -c 5 --no-such -X -p 7 --pid=8
	runs "$base -g -q -F 999" -gq -F 999
	same '' "$(cat said)"
	pidx record -g echo --wall -o x >out 2>said
	same '--wall -o x' "$(cat out)"
}

test_tracepoints_are_never_thinned_out() {
	local stack=/call-graph=dwarf,stack-size= calls='-e raw_syscalls:sys_enter -e raw_syscalls:sys_exit/call-graph=no/'

	mock_perf
	runs "$base --call-graph dwarf,16384 -z --switch-events --sample-cpu -e cpu-clock/freq=999,name=cpu-clock/$(
		printf " -e sched:sched_%s${stack}8192/" switch waking wakeup_new
	) -e raw_syscalls:sys_enter${stack}4096/ -e raw_syscalls:sys_exit/call-graph=no/" --wall --syscalls
	runs "$base -e cpu-clock/period=50,name=cpu-clock/ -g $calls" --syscalls -g -c 50
	runs "$base -g -e a/freq=9,name='a:u'/u,p/freq=9,x=1,y=2/k,s:t $calls" --syscalls -g -F 9 -e a:u,p/x=1,y=2/k,s:t
	runs "$base -g -e {a,b} $calls" --syscalls -g -e '{a,b}'
	runs "$base -g $calls" -g -e raw_syscalls:sys_enter --syscalls
	refuses 2 'write the rate into the group' pidx record --wall -F 9 -e '{a,b}' true
	refuses 2 '-F takes a number' pidx record --wall -F max true
}

test_it_records_what_it_may() {
	local sampled='--switch-events --sample-cpu -e cpu-clock/freq=999,name=cpu-clock/ -g'

	mock_perf 'sched:|raw_syscalls:'
	runs "$base $sampled -e context-switches/period=1,name=context-switches/" --wall --syscalls -g
	has "$(cat said)" 'waits will have no wakers;.*perf_event_paranoid=-1.*/sys/kernel/tracing'
	has "$(cat said)" 'no system calls;.*perf_event_paranoid=-1'
	mock_perf 'sched:|context-switches'
	runs "$base $sampled" --wall -g
	has "$(cat said)" 'waits will have no stacks and no wakers'
	mock_perf 'buildid-mmap|dwarf|monotonic|-m '
	runs '--call-graph fp -F 999'
	has "$(cat said)" 'build-ids will be taken after the run'
	has "$(cat said)" 'without frame pointers will lack'
	mock_perf 'cpu-clock:k'
	runs "$base --user-callchains -F 999 -g" -g
	has "$(cat said)" 'time in the kernel cannot be recorded.*perf_event_paranoid=1'
	mock_perf .
	rm perf.data*
	exits 255 pidx record true 2>said
	has "$(cat said)" 'could not record even.*perf_event_paranoid=2'
	[ ! -e perf.data.pidx ]
}

test_without_perf_or_a_target() {
	mkdir empty
	refuses 1 'no perf on the PATH' env PATH="$PWD/empty" "$BUILD/pidx" record -g -- true
	has "$(env PATH="$PWD/empty" "$BUILD/pidx" record --help)" --syscalls
	printf '#!/bin/sh\necho "perf not found for kernel 9" >&2\n' >empty/perf
	chmod +x empty/perf
	refuses 1 'it says: perf not found for kernel 9' env PATH="$PWD/empty" "$BUILD/pidx" record true
	mock_perf
	refuses 2 'needs a command' pidx record --wall
	refuses 2 '-F needs a value' pidx record -F
}

test_exit_status_and_the_earlier_recording() {
	may_record
	exits 7 pidx record --no-bpf-event -o run.data -- sh -c 'exit 7' 2>said
	cp run.data first.data
	cp run.data.pidx first.pidx
	# shellcheck disable=SC2016
	exits 143 pidx record --no-bpf-event -o run.data -- sh -c 'kill $$' 2>said
	cmp first.data run.data.old
	cmp first.pidx run.data.old.pidx
	pidx info run.data >now 2>again
	pidx info run.data.old >before 2>>again
	exits 1 cmp -s now before
	same '' "$(cat again)"
}

test_ctrl_c_ends_the_recording_and_not_the_build() {
	may_record
	mkfifo started
	{ cat started && printf '\003'; } |
		exits 130 script -qec "exec env --default-signal=INT pidx record --no-bpf-event -- sh -c ': >started; exec sleep 200'" /dev/null >said
	has "$(cat said)" 'pidx: indexed'
	pidx verify perf.data.pidx
}

test_a_running_process_is_recorded_until_a_signal() {
	may_record
	mkfifo started
	sleep 200 &
	sleeper=$!
	"$BUILD/pidx" record --no-bpf-event -p $sleeper -- sh -c ': >started; exec sleep 200' 2>said &
	cat started
	kill $!
	exits 143 wait $!
	kill $sleeper
	has "$(cat said)" 'pidx: indexed'
	has "$(perf script --show-task-events)" "COMM: sleep:$sleeper/$sleeper"
}

check_waits_and_calls() {
	may_record
	perf record -q -N --no-bpf-event -e sched:sched_switch -o probe.data true 2>/dev/null || skip "no rights for tracepoints"
	printf '%s\n' '#include <unistd.h>' '__attribute__((noinline)) int nap(void) { return usleep(2000) + 1; }' \
		'int main(void) { int n = 0; if (fork()) while (n < 40) n += nap(); return 0; }' >naps.c
	gcc -O2 -fomit-frame-pointer naps.c -o naps
	pidx record --wall --syscalls -F 20 -e cpu-clock:u --no-bpf-event -- ./naps 2>said
	lacks "$(cat said)" 'cannot be recorded'
	same 40 "$(stacks -e raw_syscalls:sys_enter --focus '^nap$' | grep ';main;nap;' | awk '{ n += $NF } END { print n }')"
	has "$(stacks -e sched:sched_switch)" ';main;nap;'
	has "$(stacks -e sched:sched_wakeup_new)" ';main;.*fork'
	has "$(pidx info)" 'cpu-clock:u.*sample_freq.* 20'
	same verified "$(pidx health --format json | jq -r '.binaries[] | select(.dso == "naps").status')"
}

test_waits_and_calls_have_stacks_without_frame_pointers() {
	check_waits_and_calls
}

test_a_user_without_rights_for_tracepoints() {
	local user=(setpriv --bounding-set -all --inh-caps -all --reuid 65534 --regid 65534 --clear-groups)

	[ "$(id -u)" = 0 ] || skip "only root can become another user"
	folder=$(mktemp -d)
	trap 'rm -rf "$folder"' EXIT
	cp "$BUILD/pidx" "$folder"
	chmod 777 "$folder"
	cd "$folder" || return
	export HOME=$folder XDG_CACHE_HOME=$folder
	"${user[@]}" perf record -q --no-bpf-event -o probe.data true 2>/dev/null || skip "users may not record here"
	! "${user[@]}" perf record -q -e sched:sched_switch -o probe.data true 2>/dev/null || skip "users may trace here"
	"${user[@]}" ./pidx record --wall --no-bpf-event -- sleep 0.01 2>said
	has "$(cat said)" 'sched:\* cannot be recorded.*perf_event_paranoid'
	has "$(cat said)" 'pidx: indexed'
	has "$(perf script -f --show-switch-events)" 'PERF_RECORD_SWITCH OUT'
}
