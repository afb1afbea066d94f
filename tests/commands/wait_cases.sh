# shellcheck shell=bash
# --off-cpu and --wall on single cases, and on a real program. Times are in milliseconds.

# at MS: the time of a record.
at() { echo "t=$((1000000000 + $1 * 1000000))"; }
switch_in() { echo "record type=14 mode=0 $(at "$1") ${*:2}"; }
switch_out() { echo "record type=14 mode=0x2000 $(at "$1") ${*:2}"; }
preempt() { echo "record type=14 mode=0x6000 $(at "$1") ${*:2}"; }

# program [MKPERF OPTION]...: as with_app, but its exec is at 0 ms.
program() {
	local script
	script=$(cat)
	{
		grep -E '^(event|field|print)' <<<"$script" || true
		app_script | sed "s/^exec /exec $(at 0) /"
		grep -vE '^(event|field|print)' <<<"$script"
	} | mkperf script perf.data "$@"
}

# milliseconds KEYS [OPTION]...: each row of a table, with its keys and its time.
milliseconds() {
	pquery --format json --sort "$@" 2>/dev/null |
		jq -r --arg keys "$1" '.events[].rows[] | [.[($keys | split(","))[]], (.period / 1e6 | round)] | map(tostring) | join(" ")' |
		sort | paste -sd ';'
}

TRACED=0x105a7 # identifier, ip, tid, time, chain, cpu, period, raw
SAMPLED=0x101a7

# sched_events [TABLE OF STATES]: sched_switch is event 0, and sched_waking event 1.
sched_events() {
	cat <<-EOF
		event type=2 config=7 period=1 fields=$TRACED : sched:sched_switch
		field size=8 signed : long prev_state
		field signed : pid_t next_pid
		print : "%s", __print_flags(REC->prev_state, "|", ${1:-"{ 0x01, \"S\" }, { 0x02, \"D\" }"})
		event type=2 config=8 period=1 fields=$TRACED : sched:sched_waking
		field signed : pid_t pid
	EOF
}

test_running_time_is_shared_among_the_samples() {
	program <<-EOF
		sample $(at 2) chain=U,0x10610,0x10410
		$(switch_out 3)
		$(switch_in 50)
		$(preempt 51)
		$(switch_in 60)
		sample $(at 62) chain=U,0x10510,0x10410
		exit $(at 65)
	EOF
	same 'preempted [unknown] 9;running leaf 2;running mid 7;sleeping [unknown] 47' "$(milliseconds state,symbol --wall)"
	same 'preempted 5;sleeping 10' "$(milliseconds state --off-cpu --time +40ms,+56ms)"
	same 'sleeping 47' "$(milliseconds state --off-cpu --where 'duration > 10ms')"
	has "$(pquery --wall --sort state 2>/dev/null)" "'wall', 65.00 ms"
	has "$(pquery --wall --sort state 2>/dev/null)" '72.31% +47.00 ms +1  sleeping'
	has "$(pquery --wall --flamegraph 2>/dev/null)" 'main \(9.00 ms'
}

test_a_run_on_a_cpu_without_samples_has_no_stack() {
	program --pipe --option -C0 <<-EOF
		event fields=$SAMPLED : cpu-clock
		event config=9 fields=$SAMPLED flags=0x4040000 cpus=4 : dummy
		sample $(at 2) chain=U,0x10610,0x10410
		$(switch_out 3)
		$(switch_in 10 cpu=1)
		$(switch_out 30 cpu=1)
		$(switch_in 31)
		exit $(at 33)
	EOF
	same 'running [unknown] 20;running leaf 5;sleeping [unknown] 8' "$(milliseconds state,symbol --wall)"
}

test_one_line_says_that_wall_exists() {
	program <<<"sample ip=0x10610"$'\n'"$(switch_out 3)"
	same 1 "$(pquery 2>&1 >/dev/null | grep -c -e --wall)"
	same 1 "$(pquery 2>&1 >/dev/null | grep -c -e --wall)"
	same 1 "$(pidx build 2>&1 | grep -c -e --wall)"
	refuses 2 'comes from --wall or --off-cpu' pquery --sort state
	program <<<'sample ip=0x10610'
	lacks "$(pquery 2>&1)" --wall
	refuses 1 'needs the context switches.*--switch-events.*sched:sched_switch' pquery --off-cpu
	refuses 1 'needs the context switches' pquery --wall
}

test_waits_reach_to_both_ends_of_the_recording() {
	with_app <<-EOF
		comm t=0 tid=11 : sleeper
		comm t=0 tid=12 : hog
		$(switch_in 30 tid=11)
		$(switch_out 31 tid=11)
		$(preempt 90 tid=12)
		$(switch_in 100 tid=12)
	EOF
	same 'hog preempted 10;hog running 90;sleeper running 1;sleeper sleeping 69;sleeper unknown 30' \
		"$(milliseconds comm,state --wall --tid 11,12)"
	has "$(pidx health)" 'a switch that came before the recording'
}

test_the_bits_of_prev_state_are_those_of_the_format() {
	local state time=0

	{
		sched_events '{ 1, "S"} , { 2, "D" }, { 64, "x" }, { 128, "K" }, { 1024, "N" }'
		for state in 1 2 130 1026 0 4096; do
			time=$((time + 1))
			echo "sample $(at $time) chain=U,0x10610 raw=8:$state,4:0"
			switch_out $time
			switch_in $((time += 10))
		done
	} | program
	same 'disk 20;preempted 20;sleeping 20' "$(milliseconds state --off-cpu)"
}

test_a_switch_record_of_an_old_kernel_names_no_reason() {
	program --os-release 4.14.0 <<<"$(switch_out 1)"$'\n'"$(switch_in 9)"
	same 'unknown 8' "$(milliseconds state --off-cpu)"
}

test_a_waking_may_overtake_the_switch() {
	program <<-EOF
		$(sched_events)
		fork tid=11 parent=10
		$(switch_in 1 tid=11 cpu=1)
		sample event=1 t=1004990000 tid=11 cpu=1 chain=U,0x10510 raw=4:10
		sample $(at 5) chain=U,0x10610 raw=8:1,4:0
		$(switch_out 5)
		$(switch_in 6)
		sample event=1 t=1006990000 tid=11 cpu=1 chain=U,0x10510 raw=4:10
		sample $(at 7) chain=U,0x10610 raw=8:1,4:0
		$(switch_out 7)
		$(switch_in 100)
	EOF
	has "$(pquery --off-cpu --samples --tid 10)" '1.005000: +1000000 off-cpu: woken waker=app$'
	same 'sleeping null 93;woken 11 1' "$(milliseconds state,waker_tid --off-cpu --tid 10)"
}

test_an_exit_explains_only_a_wait_that_ends_with_it() {
	program <<-EOF
		fork tid=11 parent=10
		fork tid=12 parent=10
		fork tid=13 parent=10
		$(for tid in 11 12 13; do switch_in 1 tid=$tid; done)
		$(switch_out 2 tid=13)
		$(switch_out 2)
		exit $(at 20) tid=11
		$(switch_in 21)
		$(switch_in 21 tid=13)
		$(switch_out 22)
		exit $(at 30) tid=12
		$(switch_in 70)
	EOF
	same '10 sleeping 11 18;10 sleeping null 48;10 woken 11 1;13 sleeping null 19' \
		"$(milliseconds tid,state,waker_tid --off-cpu --where 'tid == 10 || state == sleeping')"
}

test_a_loss_begins_before_the_record_that_comes_with_its_report() {
	program <<-EOF
		$(switch_in 1 pid=20 cpu=1)
		$(switch_out 10 pid=10)
		$(switch_in 500)
		record type=2 words=1,40 t=1500000100
		$(switch_out 510)
		$(switch_out 510)
		$(switch_in 520)
		$(switch_out 520 pid=20 cpu=1)
	EOF
	same '10 running 20;10 sleeping 10;10 unknown 490;20 running 519' "$(milliseconds tid,state --wall)"
}

test_a_recording_that_is_cut_short_does_not_prolong_the_last_wait() {
	local script
	script=$(switch_in 1 pid=20 cpu=1 && switch_out 10 pid=10 && switch_out 500 pid=20 cpu=1)

	program <<<"$script"
	same '10 running 10;10 sleeping 490;20 running 499' "$(milliseconds tid,state --wall)"
	program --unfinished <<<"$script"
	same '10 running 10;10 unknown 490;20 running 499' "$(milliseconds tid,state --wall)"
}

test_without_a_record_of_the_return_the_next_sample_tells() {
	program <<-EOF
		$(sched_events)
		event fields=$SAMPLED : cpu-clock
		sample event=2 $(at 2) period=2000000 chain=U,0x10510
		sample $(at 3) chain=U,0x10610 raw=8:1,4:0
		sample event=2 $(at 40) period=2000000 chain=U,0x10510
		exit $(at 41)
	EOF
	same 'running mid 5;sleeping leaf 36' "$(milliseconds state,symbol --wall)"
	has "$(findings)" estimated-time
}

test_the_samples_of_perfs_off_cpu_are_waits() {
	with_app <<-EOF
		event config=10 fields=0x5a7 : offcpu-time
		sample $(at 900) pid=99 kernel ip=0xffffffff81000000 stack=0xa0000000a,700000000,3,U,0x10610,0x10410,0
		sample t=0xffffffff00000000 stack=0xa0000000a,40000000,3,U,0x10510,0x10410,0
	EOF
	same 'sleeping leaf 700;sleeping mid 40' "$(milliseconds state,symbol --off-cpu)"
	same 'leaf 100' "$(milliseconds symbol --off-cpu --time 1.1,1.3)"
	refuses 1 'needs the context switches' pquery --wall
}

test_firefox_gets_waits_as_markers_without_use_of_the_cpu() {
	program <<-EOF
		$(sched_events)
		sample $(at 2) chain=U,0x10610 raw=8:2,4:0
		$(switch_out 2)
		$(switch_in 9)
		exit $(at 10)
	EOF
	pquery --wall --export firefox >profile.json 2>/dev/null
	same '[[2,9,10],[2,7,1],[2000,0,1000]]' "$(jq -c '.threads[0].samples | [.time, .weight, .threadCPUDelta] | map(map(. + 0))' profile.json)"
	same '["disk",2,9,"Waiting"]' "$(jq -c '.meta.categories as $all | .threads[0] | .markers as $marks |
		[.stringArray[$marks.name[0]], $marks.startTime[0] + 0, $marks.endTime[0] + 0, $all[$marks.category[0]].name]' profile.json)"
}

test_a_real_sleep_is_found_in_each_kind_of_recording() {
	local events slept

	may_record
	for events in '' '-e context-switches/period=1/' '-e sched:sched_switch -e sched:sched_waking'; do
		# shellcheck disable=SC2086
		perf record -q -N -g -e cpu-clock $events --switch-events -o perf.data -- sleep 0.2 2>/dev/null ||
			skip "perf may not record $events here"
		slept=$(pquery --off-cpu --format json 2>/dev/null | jq '.events[0].period')
		((slept >= 190000000 && slept <= $(pquery --wall --format json 2>/dev/null | jq '.events[0].period')))
	done
}

test_the_kernels_functions_tell_what_a_bare_sample_does_not() {
	local function time=0

	printf '%s\n' 'c0000000 T _text' 'c0000100 T schedule' 'c0000200 t io_schedule' \
		'c0000300 t irqentry_exit' 'c0000400 t pipe_read' 'c0001000 T _etext' >kallsyms
	{
		echo "event config=3 period=1 fields=$SAMPLED : context-switches"
		echo "event fields=$SAMPLED : cpu-clock"
		echo 'mmap kernel old pid=0xffffffff start=0xc0000000 length=0x1000 offset=0xc0000000 : [kernel.kallsyms]_text'
		for function in 2 3 4; do
			echo "sample pid=10 kernel $(at $((time + 1))) chain=K,0xc0000110,0xc0000${function}10,U,0x10610"
			time=$((time + 1 + 10 * function))
			echo "sample event=1 $(at $time) chain=U,0x10510"
		done
	} | program
	pidx build -q --kallsyms kallsyms
	same 'disk 20;preempted 30;sleeping 40' "$(milliseconds state --off-cpu -i perf.data.pidx)"
}

# Each 4 ms, it runs for 3 and is sampled after 2, in mid and leaf by turns. That is several batches of rows.
test_a_long_timeline_is_whole_however_it_is_divided() {
	local jobs

	awk 'function at(ms) { return sprintf("t=%.0f", 1e9 + ms * 1e6) }
		BEGIN {
			for (i = 0; i < 80000; i++) {
				print "sample", at(4 * i + 2), "chain=U," (i % 2 ? "0x10610" : "0x10510")
				print "record type=14 mode=0x2000", at(4 * i + 3)
				print "record type=14 mode=0", at(4 * i + 4)
			}
		}' | program
	for jobs in 1 5; do
		pidx build -q -j $jobs 2>/dev/null
		same '[unknown] sleeping 80000;leaf running 120001;mid running 119999' "$(milliseconds symbol,state --wall)"
		same 'running 240000;sleeping 80000' "$(milliseconds state --critical-path)"
		same 'running 150000;sleeping 50000' "$(milliseconds state --critical-path --time 101,301)"
	done
}
