# shellcheck shell=bash
# --search and --order-by.

workload() {
	mkperf random perf.data --symfs root --samples 4000 --functions 60 --depth 10 --events 2
	pidx build -q --symfs root
}

# of_rows FILTER [OPTION]...: what jq makes of the rows of each event.
of_rows() {
	pquery --format json "${@:2}" | jq -c ".events[].rows | $1"
}

test_a_search_keeps_rows_with_their_shares_and_before_the_limit() {
	local options

	workload
	for options in --children '--stats period' --group '--weight cpu' '--diff perf.data'; do
		# shellcheck disable=SC2086
		same "$(of_rows 'map(select(.symbol | test("^f1[0-9]$")))[:4]' $options)" "$(of_rows . $options --search '^f1\d$' --limit 4)"
	done
	same "$(of_rows 'map(select(.tid == 1001))' --sort tid)" "$(of_rows . --sort tid --search 1001)"
	has "$(pquery --search '^f1\d$' --limit 4)" '^# [0-9] more rows$'
	refuses 2 "--search: 'f\(' is not a regular expression" pquery --search 'f('
	refuses 2 '--search goes with tables' pquery --search f --folded
}

test_a_search_weighs_what_focus_selects() {
	local filters=(--event cpu-clock --cpu '0-1' --hide '^f2')

	workload
	same "$(pquery "${filters[@]}" --focus '^f1.$' --timeline --format json | jq -c '.events[] | [.period, .series]')" \
		"$(pquery "${filters[@]}" --search '^f1.$' --timeline --format json | jq -c '.events[].matched | [.period, .series]')"
	same "$(pquery "${filters[@]}" --focus '^f1.$' --format json | jq '.events[].period')" \
		"$(pquery "${filters[@]}" --search '^f1.$' --flamegraph --percent-limit 20 --format json | jq .matched)"
	same 0 "$(pquery "${filters[@]}" --search '^f2' --flamegraph --format json | jq .matched)"
}

test_a_table_is_ordered_by_any_column_before_the_limit() {
	workload
	same "$(of_rows 'sort_by(.symbol)[:5]' --children)" "$(of_rows . --children --order-by symbol --limit 5)"
	same "$(of_rows 'sort_by(.period)[:5]' --children)" "$(of_rows . --children --order-by -period --limit 5)"
	same "$(of_rows 'sort_by(-.stats.mean)[:5]' --stats cpu)" "$(of_rows . --stats cpu --order-by stats_mean --limit 5)"
	refuses 2 "no column 'size', only dso, symbol, samples" pquery --order-by size
}
