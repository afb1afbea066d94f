# shellcheck shell=bash disable=SC2034,SC2154
# The first call graph and later ones, beside perf, samply and hotspot's parser.

PEERS_WORKLOADS=(node make processes clang python)
PEER_PATIENCE=30

# Without -w, perf may cut a name to the width of those that it has seen before.
same_samples_as_perf() {
	# shellcheck disable=SC2016
	local sum='{ n[$2 "\t" $3] += $1 } END { for (key in n) print key, n[key] }'

	diff <(perf report -i "$data" --stdio --no-children -g none -q -t $'\t' -F sample,comm,dso -w 20,64,256 --sort comm,dso 2>/dev/null |
		sed -E 's/ *\t */\t/g; s/ +$//; /^$/d' | awk -F '\t' "$sum" | sort) \
		<(pquery -i "$data" --sort comm,dso --format json | jq -r '.events[].rows[] | [.samples, .comm, .dso] | @tsv' |
			awk -F '\t' "$sum" | sort) >&2
}

# time_peer NAME PROGRAM ARGUMENTS: lowers `fastest` if it is faster.
time_peer() {
	if ! command -v "$2" >/dev/null; then
		note "$1" missing
	elif measure 1 "timeout $PEER_PATIENCE $2 $3"; then
		[ "$(calculate "($seconds > 3)")" = 1 ] || measure 3 "$2 $3"
		note_cost "$1"
		fastest=$(calculate "($seconds < $fastest ? $seconds : $fastest)")
	else
		note "$1" "no answer in $PEER_PATIENCE s"
	fi
}

# By Amdahl's law, from one thread and two.
note_threads() {
	note "$1" "$(printf '%.2f×, serial share %.0f%%' "$(calculate "$2 / $seconds")" "$(calculate "100 * (2 * $seconds / $2 - 1)")")"
}

# Unwinding is what a profile of ten builds finds under it: decoding rules too, but not loading symbols.
time_unwinding() {
	local frames samples

	fresh="$data.pidx cache" measure 3 "$build --unwinder libunwind"; note_cost 'pidx build --unwinder libunwind'
	frames=$(pquery -i "$data" --no-inline --sort pid -g folded,0,count --format json |
		jq '[.events[].rows[].callgraph.children[] | .samples * (.frames | length)] | add')
	perf record -q -e cpu-clock -c 1000000 --call-graph dwarf -o own.data -- \
		bash -c "for _ in {1..10}; do rm $data.pidx; $build -j 1 --no-lines; done" 2>/dev/null
	samples=$(pquery -i own.data --folded --weight samples 2>/dev/null |
		awk '/;(unwind|machine_load)[; ]/ && !/;object_load;/ { n += $NF } END { print n }')
	note 'Unwinding, for each frame' "$((samples * 100000 / frames)) ns"
}

time_peers() {
	local report="report -i $data --stdio --no-children --no-inline" flat graph cut fastest=1e9 alone

	same_samples_as_perf
	table=Recordings
	note_sizes "$data"
	table='First call graph'
	measure 5 "cat $data"; note_time 'Reading the file (cat)'
	measure_perf 3 'perf report, flat' "$report -g none"; flat=$seconds
	measure_perf 1 'perf report -g' "$report -g fractal,0.5,callee"; graph=$seconds
	measure_perf 1 'perf report -g --percent-limit 1' "$report -g fractal,0.5,callee --percent-limit 1"; cut=$seconds
	time_peer samply samply "import --save-only -o /dev/null $data"
	time_peer hotspot-perfparser "$(dpkg -L hotspot 2>/dev/null | grep /hotspot-perfparser$ || echo hotspot-perfparser)" "--input $data --output /dev/null"
	[[ $(pidx info "$data") != *STACK_USER* ]] || time_unwinding
	fresh="$data.pidx cache" measure 9 "$build -j 1"; alone=$seconds
	fresh="$data.pidx cache" measure 9 "$build -j 2"; note_cost 'pidx build'; note_threads 'Two threads against one' "$alone"
	fresh="$data.pidx cache" measure 9 "pquery -i $data --callgraph --percent-limit 1"
	note_time 'Build and --callgraph --percent-limit 1' "($cut < $fastest ? $cut : $fastest)"
	fastest="($graph < $fastest ? $graph : $fastest)"
	fresh="$data.pidx cache" measure 9 "pquery -i $data --callgraph"; note_time 'Build and --callgraph' "$fastest"
	fresh="$data.pidx" measure 9 "pquery -i $data --callgraph"; note_time 'The same, with the symbol cache' "$fastest"

	table='Later questions'
	measure 50 "pquery -i $data --top-symbols"; note_time --top-symbols "$flat"
	measure 19 "pquery -i $data --callgraph --percent-limit 1"; note_time '--callgraph --percent-limit 1' "$cut"
	measure 5 "pquery -i $data --callgraph -j 1"; alone=$seconds
	measure 5 "pquery -i $data --callgraph -j 2"; note_time --callgraph "$graph"; note_threads 'Two threads against one' "$alone"
}
