# shellcheck shell=bash disable=SC2034,SC2154
# What many cores would make of a build, judged by how many of its threads are runnable at each moment.

CORES_WORKLOADS=(node make processes clang python many clang10)
CORES_RUNS=7

# estimate CORES: prints the build's CPU time and its time on that many cores, of the run with the median speed-up.
estimate() {
	local run

	for ((run = 0; run < CORES_RUNS; run++)); do
		rm -rf "$data.pidx" cache own.data
		# shellcheck disable=SC2086
		perf record -q -N -m 1024 -e sched:sched_waking --switch-events -o own.data -- $build -j "$1" 2>/dev/null
		perf script -i own.data --ns --show-switch-events --show-task-events -F tid,time,event,trace 2>/dev/null |
			awk -v cores="$1" -f "$BENCH/cores.awk"
	done | awk '{ print $1 / $2, $0 }' | sort -n | sed -n "$((CORES_RUNS / 2 + 1))s/^[^ ]* //p"
}

time_cores() {
	local alone cores cpu elapsed

	table='Many cores'
	fresh="$data.pidx cache" measure 3 "$build -j 1"; alone=$seconds; note_time 'One thread'
	for cores in 16 64; do
		read -r cpu elapsed < <(estimate "$cores")
		note "Speed-up on $cores cores" "$(printf '%.1f×' "$(calculate "$cpu / $elapsed")")"
		seconds=$elapsed note_time "Time on $cores cores" "$alone"
	done
}
