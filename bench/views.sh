# shellcheck shell=bash disable=SC2034,SC2154
# Every command, view and export, and the C API.

VIEWS_WORKLOADS=(tiny node processes many)

time_views() {
	local script='' view hot pid

	hot=$(hottest "$data")
	pid=$(pquery -i "$data" --sort pid --limit 3 --format json | jq '.events[0].rows[-1].pid')
	table='Views'
	for view in info health verify; do
		measure 5 "pidx $view $data"; note_time "pidx $view"
	done
	for view in '--sort comm,dso' '--sort comm,tid,srcline --limit 100' '--sort pid,symbol --limit 100' \
		'--sort pid,symbol --children --limit 100' '--sort addr --limit 100' --children --tree '--tree --inverted' '--tree --merge-recursive' \
		'--callers FN' '--callees FN' --timeline --timeline=function '--annotate FN' '--symbol FN' '--focus ^FN' '--diff BASE' \
		'--tree --pid PID' '--tree --time 20%-21%'; do
		measure 5 "pquery -i $data $(sed "s/FN/$hot/; s/BASE/$data/; s/PID/$pid/" <<<"$view")"; note_time "$view"
	done
	while IFS=$'\t' read -r view seconds; do
		note_time "$view"
	done < <(bench-api "$data")

	table='Exports'
	measure_perf 1 'perf script --no-inline' "script -i $data --no-inline"; script=$seconds
	for view in --folded --flamegraph --samples '--samples --format '{csv,json} '--export '{pprof,firefox,speedscope}; do
		measure 3 "pquery -i $data $view"; note_time "$view" "$script"
	done
}
