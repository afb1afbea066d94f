# shellcheck shell=bash
# --wakers, --critical-path and --latency, on generated schedules.

WIDE=wide,records,switch,waking,clock

# generate SEED EVIDENCE [MKPERF OPTION]...: writes perf.data, its index and `truth`.
generate() {
	mkperf schedule perf.data --seed "$1" --evidence "$2" --switches 400 --symfs root --truth truth "${@:3}"
	pidx build -q --symfs root 2>/dev/null
}

folded() {
	pquery --folded "$@" 2>/dev/null
}

# periods KEYS [OPTION]...: a line for each row of a table, with its keys and its period.
periods() {
	pquery --format json --sort "$@" 2>/dev/null |
		jq -r --arg keys "$1" '.events[].rows[] | [.[($keys | split(","))[]], .period] | map(tostring) | join(" ")' | sort
}

total() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

test_wakers_are_the_true_ones() {
	local seed

	for seed in 1 2; do
		generate $seed $WIDE
		same "$(awk '$5 ~ /sleeping|disk/ && $7 >= 0 { print "t" $1 ";main;" $6 ";--;" ($7 ? "t" $7 : "[interrupt]"), $4 - $3 }' truth | add_up)" \
			"$(folded --wakers --where 'state == sleeping || state == disk' | sed -nE 's/(;--;[^;]*)(;[^ ]*)? /\1 /p' | add_up)"
	done
	has "$(folded --wakers)" ';wait[0-3];--;t[0-9]+;main;wake[0-3] '
	lacks "$(folded --wakers)" '\[interrupt\];'
	lacks "$(folded --wall --wakers --where 'state == running || state == preempted')" ';--'
}

test_wakers_change_nothing_before_the_joint() {
	local rows

	generate 3 records,switch,waking,clock --losses 4
	has "$(folded --wakers)" ';--;\[unknown\] '
	for rows in --wall --off-cpu; do
		same "$(folded $rows | sort)" "$(folded $rows --wakers | sed -E 's/;--;.* / /' | add_up)"
		same "$(periods tid,cpu,state,duration,waker,waker_tid $rows)" "$(periods tid,cpu,state,duration,waker,waker_tid $rows --wakers)"
	done
}

test_the_critical_path_is_that_of_a_recursive_model() {
	local seed=0 evidence options tid

	while read -r evidence options; do
		# shellcheck disable=SC2086
		generate $((++seed)) "$evidence" $options
		pquery --wall --samples --format csv -F pid,tid,comm,time,duration,state,symbol,waker_tid --show '^w' >wall.csv 2>/dev/null
		for tid in 100 103; do
			echo "$evidence $options $tid"
			same "$(python3 "$TESTS/programs/critical_path.py" $tid <wall.csv | sort)" \
				"$(folded --critical-path=$tid --show '^w' | sed 's/;\[hidden\]//' | add_up)"
		done
	done <<-EOF
		$WIDE
		$WIDE --threads 30 --cpus 2 --big-endian --32-bit
		$WIDE --losses 5
		records,switch,waking,clock
		records,switch,waking,clock --losses 5
	EOF
}

test_the_critical_path_adds_up_to_the_lifetime_in_every_window() {
	local seed=0 evidence window whole

	for evidence in $WIDE records,switch,waking,clock switch,waking records; do
		generate $((++seed)) "$evidence" --losses 5
		whole=$(periods blocker_tid,state --critical-path)
		same "$(periods tid --wall --tid 100)" "$(periods tid --critical-path)"
		same "$whole" "$(for window in ,1.003 1.003,1.0123 '1.0123,'; do
			periods blocker_tid,state --critical-path --time $window
		done | add_up)"
		same "$(periods tid --wall --tid 100 --time 1.003,1.0123)" "$(periods tid --critical-path --time 1.003,1.0123)"
	done
}

# There are more stacks than a chunk holds, and more rows than a block does.
test_large_schedules_give_the_same_for_any_number_of_jobs() {
	local rows

	generate 1 $WIDE --switches 24000 --threads 300
	[ "$(folded --wakers | wc -l)" -gt 8192 ]
	for rows in --critical-path --wakers --latency; do
		same "$(folded $rows -j1 | cksum)" "$(folded $rows -j4 | cksum)"
	done
	same "$(folded --off-cpu | sort)" "$(folded --wakers | sed -E 's/;--;.* / /' | add_up)"
	same "$(pquery --critical-path --export speedscope -j1 2>&1 | cksum)" "$(pquery --critical-path --export speedscope -j4 2>&1 | cksum)"
	# Only the second joins the stacks.
	same "$(periods comm,state,waker --wakers)" "$(periods comm,state,waker --wakers --where 'duration > 0')"
}

test_a_thread_is_chosen_by_tid_name_or_filter() {
	local whole

	generate 1 $WIDE
	same "$(folded --critical-path=100)" "$(folded --critical-path)"
	whole=$(folded --critical-path=103)
	same "$whole" "$(folded --critical-path=t103)"
	same "$whole" "$(folded --critical-path=99,103 --wall)"
	same "$whole" "$(folded --critical-path --tid 103)"
	same "$whole" "$(folded --critical-path --comm t103)"
	same "$(folded --critical-path --where 'state != running')" "$(folded --critical-path --off-cpu)"
	has "$(pquery --critical-path=103)" '^# The lifetime of t103 \(tid 103\)'
	has "$(pquery --critical-path)" ' blocker +blocker_tid +state$'
	has "$(pquery --critical-path --top-symbols)" ' Shared Object +Symbol$'
	has "$(folded --critical-path --wakers)" ';--;\[interrupt\] '
}

test_what_cannot_be_answered_is_refused() {
	generate 1 records,switch,clock
	refuses 1 "no thread has the tid or name '99'" pquery --critical-path=99
	refuses 1 'wakers needs the wakings.*sched:sched_waking' pquery --wakers
	refuses 2 'goes with --wall or --off-cpu' pquery --latency --critical-path
	refuses 2 'comes from --critical-path' pquery --wall --sort blocker
	has "$(pquery --critical-path 2>&1 >/dev/null)" 'only forks and exits are followed'
	with_app <<<'sample chain=U,0x10410'
	pidx build -q
	refuses 1 'critical-path needs .*--switch-events' pquery --critical-path
	refuses 1 'latency needs .*--switch-events' pquery --latency
	refuses 1 'parallelism needs .*--switch-events' pquery --sort parallelism
	lacks "$(pquery --list-fields)" parallelism
}

test_hiding_and_merging_keep_threads_apart() {
	local whole

	generate 2 $WIDE
	whole=$(folded --critical-path)
	has "$whole" ';--;.*;--;'
	same "$whole" "$(folded --critical-path --merge-recursive=indirect)"
	same "$(sed -E 's/;(work|wait)[0-3]//g' <<<"$whole" | add_up)" "$(folded --critical-path --hide '^w|^t|-' | sort)"
}

test_every_view_and_export_shows_joined_stacks() {
	local rows format

	generate 4 $WIDE
	for rows in --wakers --critical-path; do
		same "$(folded $rows | grep ';t103;' | total)" "$(folded $rows --focus '^t103$' | total)"
		same "$(folded $rows | grep ';t103;' | total)" \
			"$(pquery $rows --callees t103 --format json | jq '.events[0].period')"
		same "$(folded $rows | total)" "$(pquery $rows --samples --format csv -F period | total)"
		has "$(pquery $rows --samples)" ' t103.* \(\[threads\]\)'
		has "$(pquery $rows --children)" ' t103$'
		has "$(pquery $rows --tree --percent-limit 0)" 't103'
		has "$(pquery $rows -g 0,address)" 't103'
		has "$(pquery $rows --tree --percent-limit 0)" '\[wake-up\]$'
		lacks "$(pquery $rows -g 0,address)" '(%--| )--(\+|$)'
		has "$(pquery $rows --timeline)" ' t103 '
		for format in --flamegraph '--export pprof' '--export firefox' '--export speedscope'; do
			# shellcheck disable=SC2086
			pquery $rows $format -o out
			gzip -dcf out | grep -ac t103
		done
	done
}

test_causes_of_several_inputs_are_added_and_compared() {
	local seed rows

	for seed in 1 2; do
		generate $seed $WIDE
		mv perf.data.pidx $seed.pidx
	done
	for rows in --wakers --critical-path --latency; do
		same "$({ folded $rows -i 1.pidx && folded $rows -i 2.pidx; } | add_up)" "$(folded $rows -i 1.pidx -i 2.pidx | sort)"
		same "$(folded $rows -i 1.pidx)" "$(folded $rows -i 2.pidx --diff 1.pidx | awk '$2 { print $1, $2 }')"
	done
	has "$(pquery --critical-path -i 2.pidx --diff 1.pidx)" ' blocker +state$'
	same "$({ periods parallelism -i 1.pidx -e cpu-clock && periods parallelism -i 2.pidx -e cpu-clock; } | add_up)" \
		"$(periods parallelism -i 1.pidx -i 2.pidx -e cpu-clock)"
}

test_parallelism_counts_running_threads_and_divides_periods() {
	generate 5 $WIDE --cpus 4
	pquery --samples -e cpu-clock --format csv -F time,parallelism | tail -n +2 >samples.csv
	same "$(awk -F '[ ,]' 'NR == FNR { if ($5 == "running") { start[++n] = $3; end[n] = $4 } next }
		{ time = int($1 * 1e9 + 0.5); running = 0
		  for (i = 1; i <= n; i++) running += start[i] <= time && time < end[i]
		  print $1 "," running }' truth samples.csv)" "$(cat samples.csv)"
	has "$(cat samples.csv)" ',3$'
	has "$(pquery --list-fields)" '^ *parallelism '
	# The periods of a tracepoint are 1, and their fractions must add up.
	paste <(periods parallelism -e cpu-clock) <(periods parallelism -e cpu-clock --latency) |
		awk '{ error = $2 / $1 - $4 } error * error > ($4 / 1000) ^ 2 { exit 1 }'
	same "$(periods parallelism -e sched_switch | awk '{ sum += $2 / $1 } END { print int(sum + 1e-6) }')" \
		"$(periods event -e sched_switch --latency | total)"
	same "$(rows next_pid -e sched_switch 2>/dev/null | sort)" "$(rows next_pid -e sched_switch --latency | sort)"
}
