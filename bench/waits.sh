# shellcheck shell=bash disable=SC2034,SC2154
# Recordings of 400,000 switches, real and generated, and of ten times that.

WAITS_WORKLOADS=(messaging pingpong stacks switches switches10)

schedule() {
	mkperf schedule "$1.data" --switches "$2" --threads 64 --cpus 8 --evidence wide,switch,waking --symfs "$1.root"
}
record_switches() { schedule switches 400000; }
record_switches10() { schedule switches10 4000000; }

# The events of `perf sched record`, but only of one command. scheduled NAME [OPTION]... -- COMMAND...
scheduled() {
	perf record -q -R -c 1 -m 16384 -o "$1.data" \
		-e sched:sched_switch,sched:sched_stat_runtime,sched:sched_waking,sched:sched_wakeup_new,sched:sched_process_fork,sched:sched_migrate_task \
		"${@:2}" >/dev/null
}
# Without its priority, perf would starve among the 200 processes, and lose records.
record_messaging() { scheduled messaging --realtime 1 -- perf bench sched messaging --pipe -g 5 -l 15000; }
record_pingpong() { scheduled pingpong -- taskset -c 0 perf bench sched pipe -l 200000; }
record_stacks() { scheduled stacks -g -- taskset -c 0 perf bench sched pipe -l 200000; }

time_waits() {
	local peer query="pquery -i $data --wall --sort tid,state"

	table=Waits
	note_sizes "$data"
	note Switches "$(pquery -i "$data" -e sched:sched_switch --limit 1 --format json 2>/dev/null | jq '.events[0].samples')"
	measure_perf 5 'perf sched timehist -s' "sched timehist -s -i $data"
	peer=$seconds
	fresh=$data.pidx measure 7 "$build"; note_cost 'pidx build'
	fresh=$data.pidx measure 7 "sh -c '$build && $query'"; note_time 'First answer' "$peer"
	measure 10 "$query"; note_time '--wall --sort tid,state' "$peer"
	measure 10 "pquery -i $data --off-cpu --folded"; note_time '--off-cpu --folded' "$peer"
	measure 5 "pquery -i $data --off-cpu --sort waker --time 5%-95%"; note_time '--off-cpu --sort waker --time 5%-95%' "$peer"
	measure 5 "pquery -i $data --wakers"; note_time '--wakers' "$peer"
	measure 5 "pquery -i $data --critical-path"; note_cost '--critical-path'
}
