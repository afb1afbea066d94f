# shellcheck shell=bash
# The short cuts that queries take on many samples of many processes, against the plain way.

many_processes() {
	mkperf random perf.data --samples 140000 --processes 64 --functions 120 --depth 3 --symfs root "$@"
	pidx build perf.data --symfs root >/dev/null 2>&1
}

# cuts_alike JQ-FILTER-OF-ROWS 'CUTTING OPTIONS' OPTION...
cuts_alike() {
	# shellcheck disable=SC2086
	pquery --format json -j 3 $2 "${@:3}" | jq -c '.events[] | [.samples, .period, .rows]' >cut.json
	pquery --format json "${@:3}" | jq -c ".events[] | [.samples, .period, (.rows | $1)]" >whole.json
	has "$(head -c 200 whole.json)" '^\[[0-9]+,[0-9]+,\[\{'
	cmp whole.json cut.json
}

test_a_cut_table_is_the_top_of_the_whole() {
	many_processes --events 2
	cuts_alike '.[:40]' '--limit 40' --sort pid,symbol
	cuts_alike '.[:300]' '--limit 300' --sort symbol,tid --weight samples --time 0%-100% --where 'cpu < 2'
	# Nearly all of these weigh the same.
	cuts_alike '.[:150]' '--limit 150' --sort tid,time --time-quantum 1us --weight samples --time 0%-3%
}

# cut_notes_alike LIMIT OPTION...: the last line counts all rows that are left out.
cut_notes_alike() {
	has "$(pquery --limit "$1" "${@:2}" | tail -n 1)" "^# $(($(pquery --format json "${@:2}" | jq '.events[-1].rows | length') - $1)) more rows"
}

test_a_cut_table_by_address() {
	many_processes --events 2
	cuts_alike '.[:50]' '--limit 50' --sort addr,cpu,comm
	cuts_alike '.[:5]' '--limit 5' --timeline --buckets 3 --sort addr,cpu,comm
	cut_notes_alike 50 --sort addr,cpu,comm
}

test_cut_totals_of_many_processes() {
	many_processes --events 2 --processes 600 --functions 30 --depth 6
	cuts_alike '.[:60]' '--limit 60' --children --sort pid,symbol
	cuts_alike '.[:60]' '--limit 60' --children --sort comm,tid,dso --weight samples --user
	cut_notes_alike 60 --children --sort pid,symbol
	same "$(pquery --sort pid --format json | jq -c '[.events[].rows[] | [.pid, .samples, .samples]]')" \
		"$(pquery --sort pid --children --format json | jq -c '[.events[].rows[] | [.pid, .samples, .total_samples]]')"
}

test_trees_and_statistics_of_the_few_processes_that_are_shown() {
	many_processes
	cuts_alike '.[:4]' '--limit 4' --sort pid --stats period
	cuts_alike '.[:4]' '--limit 4' --sort tid,dso --callgraph=graph,0.1 --pid 1000-1050
}

test_cut_rows_are_counted_and_weighed() {
	many_processes
	pquery --sort pid,symbol --weight samples --format json | jq '.events[0].rows[].samples' >weights
	same "$(awk 'NR > 10 { n++; sum += $1 } END { printf "# %d more rows hold %.2f%%", n, sum / 1400 }' weights)" \
		"$(pquery --sort pid,symbol --weight samples --limit 10 | grep 'more rows')"
	same "$(awk '$1 < 70 { n++; sum += $1 } END { printf "# %d more rows hold %.2f%%", n, sum / 1400 }' weights)" \
		"$(pquery --sort pid,symbol --weight samples --percent-limit 0.05 | grep 'more rows')"
	same "$(pquery --sort pid,symbol --callgraph --format json --percent-limit 0.05 | jq -c '.events[0].rows[0]')" \
		"$(pquery --sort pid,symbol --callgraph --format json --limit 1 | jq -c '.events[0].rows[0]')"
}

test_a_timeline_of_many_rows() {
	many_processes
	cuts_alike '.[:20]' '--limit 20' --timeline --sort tid --buckets 10000 -j 3
}

test_records_and_profiles_of_many_threads() {
	many_processes
	same "$(pquery --sort comm,pid,symbol --format json | jq -r '.events[0].rows[] | "\(.comm),\(.pid),\(.symbol) \(.samples)"' | sort | cksum)" \
		"$(pquery --samples --format csv -F comm,pid,symbol -j 3 | awk 'NR > 1 { n[$0]++ } END { for (k in n) print k, n[k] }' | sort | cksum)"
	same "$(pquery --folded --weight samples | sort | cksum)" \
		"$(pquery --samples --format csv -F comm,stack -j 3 | awk 'NR > 1 { sub(",", ";"); n[$0]++ } END { for (k in n) print k, n[k] }' | sort | cksum)"
	pquery --export firefox -j 3 >profile.json
	same '[140000,true]' "$(jq -c '[([.threads[].samples.length] | add),
		all(.threads[]; (.stringArray | length) == 2 * .funcTable.length and
			all(.samples, .stackTable, .frameTable, .funcTable; .length as $n | all(.[] | arrays; length == $n)))]' profile.json)"
}

# alike 'OPTIONS THAT CHANGE NO ANSWER' OPTION...
alike() {
	# shellcheck disable=SC2086
	pquery --format json -j 1 $1 "${@:2}" >plain.json
	pquery --format json -j 3 "${@:2}" >quick.json
	has "$(head -c 2000 plain.json)" '"samples": [1-9]'
	cmp plain.json quick.json
}

# With --max-stack, every stack is read whole.
test_trees_and_totals_that_skip_stacks() {
	local view hot

	mkperf random perf.data --samples 25000 --processes 12 --functions 300 --depth 14 --symfs root
	pidx build -q --symfs root
	has "$(pidx info)" ', 2[0-9]{4} stacks'
	hot=$(rows symbol | awk 'NR == 1 { print $1 }')
	for view in --tree '--tree --inverted --percent-limit 1' '--tree --sort comm --time 20%-70%' '--tree --inverted --sort comm' \
		'--callgraph=fractal,9,caller --limit 5' --children '--children --sort comm,symbol' '--children --cpu 1' \
		'--children --diff perf.data --time 10%-90%' "--children --focus $hot"; do
		# shellcheck disable=SC2086
		alike '--max-stack 99' $view
	done
	for view in '' --inverted '--diff perf.data' "--zoom $(stacks | cut -d ';' -f 1-4 | sed -n 500p)"; do
		# shellcheck disable=SC2086
		cmp <(pquery --flamegraph --percent-limit 0.3 $view --max-stack 99) <(pquery --flamegraph --percent-limit 0.3 $view)
	done
	same "$(stacks | awk -v hot="$hot" '$1 ~ ";" hot "(;|$)" { n += $2 } END { print n }')" \
		"$(pquery --callers "$hot" --format json | jq '.events[0].samples')"
}

# A condition on the pid makes a query read the samples themselves.
test_totals_by_name_answer_as_the_samples_do() {
	local view

	mkperf random perf.data --samples 140000 --processes 400 --functions 30 --depth 3 --events 2 --symfs root
	pidx build -q --symfs root
	has "$(mdb_dump -n -p -s totals perf.data.pidx | cut -c -9)" '^ comms$'
	pidx verify perf.data.pidx
	for view in '--sort comm,symbol' '--children --comm app1' '--tree --user' '--callgraph --symbol f3' '--timeline=comm' \
		'--sort pid --limit 9' '--sort comm --pid 1000-1020' '--sort comm --diff perf.data' '--sort comm --hide f1'; do
		# shellcheck disable=SC2086
		alike '--where pid>0' $view
	done
}

test_exports_are_the_same_for_any_number_of_jobs() {
	local view

	many_processes
	for view in --samples '--samples --format json' '--export pprof' '--export firefox' '--export speedscope'; do
		# shellcheck disable=SC2086
		same "$(pquery $view -j 1 | cksum)" "$(pquery $view -j 5 | cksum)"
	done
	pquery --samples --format csv -F time_ns -j 5 | tail -n +2 | sort -nc
}

# Its columns are long enough to be written in pieces.
test_firefox_gets_every_sample_of_one_busy_thread() {
	mkperf random perf.data --samples 80000 --processes 1 --functions 20 --depth 3 --symfs root
	pidx build perf.data --symfs root >/dev/null 2>&1
	pquery --export firefox -j 3 >profile.json
	same '[80000,true,true]' "$(jq -c '[.threads[].samples] | [(map(.time | length) | add), any(.length > 32768),
		all(.time == (.time | sort) and (.stack | length) == .length)]' profile.json)"
}
