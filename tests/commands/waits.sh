# shellcheck shell=bash
# --off-cpu and --wall: on generated schedules, on single cases, and on a real program.

# schedule SEED EVIDENCE [MKPERF OPTION]...: writes perf.data, its index and `truth`.
schedule() {
	mkperf schedule perf.data --seed "$1" --evidence "$2" --switches 600 --symfs root --truth truth "${@:3}"
	pidx build -q --symfs root 2>/dev/null
}

wall_rows() {
	pquery --wall --samples --format csv -F tid,time,duration,state,symbol,waker,waker_tid "$@" 2>/dev/null
}

# unknown_percent [WORD]...: fails if a row contradicts the truth, or a lifetime is not covered.
unknown_percent() {
	wall_rows | python3 "$TESTS/programs/check_schedule.py" truth "$@"
}

# times KEYS [OPTION]...: a line for each row of a table, with its keys and its nanoseconds.
times() {
	pquery --format json --sort "$@" 2>/dev/null |
		jq -r --arg keys "$1" '.events[].rows[] | [.[($keys | split(","))[]], .period] | map(tostring) | join(" ")' | sort
}

test_each_kind_of_evidence_gives_the_schedule() {
	local seed=0 evidence options words

	while IFS='|' read -r evidence options words; do
		echo "$evidence $options"
		# shellcheck disable=SC2086
		schedule $((++seed)) "$evidence" $options
		# shellcheck disable=SC2086
		same 0 "$(unknown_percent $words)"
	done <<-EOF
		wide,records,switch,waking,clock,counted||states wakers stacks
		wide,switch,waking|--big-endian --32-bit|states wakers stacks
		wide,switch,waking,clock|--tid-offset 3 --pipe|stacks
		wide,switch,counted||stacks
		wide,records||
		records|--zstd 1|
		records,nocpu,clock||
		records,switch,waking,clock|--cpus 1|stacks
		records,switch,waking,clock|--tid-offset 5000|stacks
		records,counted,clock||stacks
	EOF
}

test_what_the_evidence_lacks_is_unknown() {
	schedule 1 switch,waking
	[ "$(unknown_percent)" -gt 0 ]
	has "$(pidx health)" 'when threads stopped, but not when they ran again'
	has "$(pquery --off-cpu 2>&1 >/dev/null)" 'is unknown, and only --wall shows it'
	lacks "$(times state --off-cpu)" unknown
	# Here the time off the CPU is known, and only its reason is not.
	schedule 2 wide,counted
	[ "$(unknown_percent)" -gt 0 ]
	has "$(pidx health)" 'whether they slept or were preempted'
	lacks "$(pidx health)" 'when they ran again'
	same "$(times state --wall --where 'state == unknown')" "$(times state --off-cpu --where 'state == unknown')"
}

test_a_thread_that_leaves_the_recorded_cpus_is_not_known_to_wait() {
	local evidence

	for evidence in wide,records,switch,waking,clock wide,switch,waking wide,records counted,clock; do
		echo "$evidence"
		schedule 3 "cpu0,$evidence" --option -C0
		same 'running unknown' "$(times state --wall | cut -d' ' -f1 | xargs)"
		same '' "$(times state --off-cpu)"
		has "$(pidx health)" 'only some CPUs were recorded'
		has "$(pquery --off-cpu 2>&1)" 'is unknown, and only --wall shows it'
	done
	schedule 3 cpu0,wide,records,switch,waking --option --cpu=0 --pipe
	same 'running unknown' "$(times state --critical-path | cut -d' ' -f1 | xargs)"
	schedule 3 wide,records --option --per-thread
	same 0 "$(unknown_percent)"
}

test_the_option_of_a_workload_limits_no_cpus() {
	record --switch-events -- env -C / sleep 0.01
	has "$(times state --off-cpu)" sleeping
}

test_lost_records_leave_unknown_time_and_nothing_wrong() {
	local seed=0 evidence words percent

	while read -r evidence words; do
		echo "$evidence"
		schedule $((++seed)) "$evidence" --losses 5
		# shellcheck disable=SC2086
		percent=$(unknown_percent lossy $words)
		((percent > 0 && percent < 80))
		has "$(pidx health)" 'records of switches are missing'
	done <<-EOF
		wide,records,switch,waking,clock states wakers
		wide,switch,waking states wakers
		wide,records
		records,switch,waking,clock
		records,nocpu
		records
	EOF
}

test_windows_that_partition_the_time_add_up() {
	local rows window

	schedule 7 records,switch,waking,clock --losses 2
	for rows in --wall --off-cpu; do
		same "$(times tid,state $rows)" "$(
			for window in ,1.003 1.003,1.0123 '1.0123,'; do
				times tid,state $rows --time $window
			done | add_up
		)"
		same "$(times tid $rows)" "$(times tid,time $rows --time-quantum 1ms | cut -d' ' -f1,3 | add_up)"
	done
	same "$(times tid,state --wall --where 'state != running && state != unknown')" \
		"$(times tid,state --off-cpu --where 'state != unknown')"
}

test_the_number_of_jobs_changes_nothing() {
	local jobs

	mkperf schedule perf.data --switches 12000 --threads 40 --losses 1 --symfs root
	for jobs in 1 4; do
		pidx build -q -j$jobs --symfs root 2>/dev/null
		wall_rows -j$jobs >"rows.$jobs"
	done
	cmp rows.1 rows.4
	pidx verify >/dev/null
}

test_inputs_are_added_and_compared() {
	local seed

	for seed in 1 2; do
		schedule $seed records,switch,waking,clock
		mv perf.data.pidx $seed.pidx
	done
	same "$({ times comm,state,waker --wall -i 1.pidx && times comm,state,waker --wall -i 2.pidx; } | add_up)" \
		"$(times comm,state,waker --wall -i 1.pidx -i 2.pidx)"
	lacks "$(pquery --wall -i 1.pidx --diff 1.pidx 2>/dev/null)" '~'
	same 1 "$(pquery --wall -i 1.pidx -i 2.pidx 2>&1 >/dev/null | grep -o 'waits stop in the scheduler' | wc -l)"
	same "$(times symbol --off-cpu -i 1.pidx)" "$(pquery --off-cpu -i 2.pidx --diff 1.pidx --sort symbol --format json |
		jq -r '.events[].rows[] | "\(.symbol) \(.base_period)"' | sort)"
}
