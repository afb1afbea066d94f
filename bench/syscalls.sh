# shellcheck shell=bash disable=SC2034,SC2154
# Recordings of `perf trace record`, with 3 million events and with ten times that.

SYSCALLS_WORKLOADS=(calls calls10)

# Each byte is a read and a write, and so four events.
copy_bytes() {
	perf trace record -q -m 4096 -o "$1.data" -- dd if=/dev/zero of=/dev/null bs=1 count="$2" status=none
}
record_calls() { copy_bytes calls 750000; }
record_calls10() { copy_bytes calls10 7500000; }

time_syscalls() {
	local peer query="pquery -i $data --syscalls"

	table='System calls'
	note_sizes "$data"
	measure_perf 3 'perf trace -s' "trace -s -i $data"
	peer=$seconds
	fresh=$data.pidx measure 3 "$build"; note_cost 'pidx build'
	fresh=$data.pidx measure 3 "sh -c '$build && $query'"; note_time 'First answer' "$peer"
	measure 10 "$query"; note_time --syscalls "$peer"
	measure 10 "$query --where 'duration > 5us' --folded"; note_time "--syscalls --where 'duration > 5us' --folded" "$peer"
}
