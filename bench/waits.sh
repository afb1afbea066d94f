# shellcheck shell=bash disable=SC2034,SC2154
# Generated recordings like those of `perf sched record`, of 400,000 switches and of ten times that.

WAITS_WORKLOADS=(switches switches10)

schedule() {
	mkperf schedule "$1.data" --switches "$2" --threads 64 --cpus 8 --evidence wide,switch,waking --symfs "$1.root"
}
record_switches() { schedule switches 400000; }
record_switches10() { schedule switches10 4000000; }

time_waits() {
	local peer query="pquery -i $data --wall --sort tid,state"

	table=Waits
	note_sizes "$data"
	measure 3 "perf sched timehist -s -i $data"; note_cost 'perf sched timehist -s'
	peer=$seconds
	fresh=$data.pidx measure 3 "$build"; note_cost 'pidx build'
	fresh=$data.pidx measure 3 "sh -c '$build && $query'"; note_time 'First answer' "$peer"
	measure 10 "$query"; note_time '--wall --sort tid,state' "$peer"
	measure 10 "pquery -i $data --off-cpu --folded"; note_time '--off-cpu --folded' "$peer"
	measure 5 "pquery -i $data --off-cpu --sort waker --time 5%-95%"; note_time '--off-cpu --sort waker --time 5%-95%' "$peer"
	measure 5 "pquery -i $data --wakers"; note_time '--wakers' "$peer"
	measure 5 "pquery -i $data --critical-path"; note_cost '--critical-path'
}
