# Reads the switches, wakings, forks and exits of one process from perf script. Prints its CPU time, and the time that it
# would take on as many CPUs as `cores`: each moment's CPU time is divided by the threads that were runnable then.
function set(set_name, tid, value) {
	count[set_name] += value - member[set_name, tid]
	member[set_name, tid] = value
}

# What perf wrote itself before the program started has no time.
$2 + 0 == 0 { next }

{
	time = $2 + 0
	if (count["running"]) {
		cpu += (time - last) * count["running"]
		elapsed += (time - last) * count["running"] / (count["runnable"] < cores ? count["runnable"] : cores)
	}
	last = time
	if (!started++)
		$0 = $1 " " $2 " PERF_RECORD_SWITCH IN"
}

/PERF_RECORD_SWITCH IN/ && !gone[$1] { set("running", $1, 1); set("runnable", $1, 1); known[$1] = 1 }
/PERF_RECORD_SWITCH OUT/ && !gone[$1] { set("running", $1, 0); set("runnable", $1, /preempt/) }
/PERF_RECORD_EXIT/ { set("running", $1, 0); set("runnable", $1, 0); gone[$1] = 1 }
/PERF_RECORD_FORK/ { split($3, part, /[():]/); set("runnable", part[3], 1); gone[part[3]] = 0 }
/sched_waking/ && match($0, / pid=[0-9]+/) {
	tid = substr($0, RSTART + 5, RLENGTH - 5)
	if (known[tid] && !gone[tid])
		set("runnable", tid, 1)
}

END { print cpu, elapsed }
