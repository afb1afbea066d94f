# shellcheck shell=bash disable=SC2034,SC2154
# Inputs in pairs, of which the second is ten times the first or more.

SCALE_WORKLOADS=(processes many varied varied10 swapped swapped10 packed packed10 clang clang10 lines lines10)

time_scale() {
	local samples

	table='Scale|'
	note_sizes "$data"
	samples=$(pidx info "$data" --format json | jq .samples)
	fresh="$data.pidx cache" measure 3 "$build"; note_cost Build
	note 'For each sample' "$(printf '%.2f µs' "$(calculate "1e6 * $seconds / $samples")")"
	measure 3 "pquery -i $data --time 5%-95%"; note_time '--time 5%-95%'
	measure 3 "pquery -i $data --children"; note_time --children
}
