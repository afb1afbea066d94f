# shellcheck shell=bash
# Choosing the columns of tables and of samples: -F, -t and -q.

three_samples() {
	with_app <<-EOF
		sample chain=U,0x10610,0x10510 period=10 times=2
		comm : a,b
		sample chain=U,0x10510 period=30
	EOF
	pidx build -q
}

test_fields_choose_and_order_the_columns_of_a_table() {
	three_samples
	same "$(printf '%s\n' '# Symbol          Period  Overhead' '#' \
		'  [.] mid             30    60.00%' '  [.] leaf            20    40.00%')" \
		"$(pquery -F sym,period,overhead | tail -n +3)"
	same $'1;app;[.] mid\n2;app;[.] leaf' "$(pquery -F sample -q -t ';')"
	same $'1;[.] mid;a,b\n2;[.] leaf;app' "$(pquery -F sample,sym --sort comm -q -t ';')"
	same $'100.00%;60.00%;[.] mid\n40.00%;40.00%;[.] leaf' "$(pquery -F overhead_children,overhead,sym -q -t ';')"
	same '# Overhead;Shared Object;Symbol;Period' "$(pquery -F +period,-sample -t ';' | sed -n 3p)"
	same $'event,percent,comm\ncpu-clock,60.00,"a,b"\ncpu-clock,40.00,app' "$(pquery -F overhead,comm --format csv)"
	same '{"samples":1,"pid":10,"comm":"a,b"}' "$(pquery -F samples,pid,comm --format json | jq -c '.events[0].rows[0]')"
	refuses 2 "no column 'base_period', only dso, symbol, samples" pquery -F base_period
	refuses 2 'take it out of --sort' pquery -F -dso
}

test_a_separator_is_never_inside_a_cell() {
	three_samples
	same $'60.00%,1,a.b\n40.00%,2,app' "$(pquery --sort comm -t , -q)"
	refuses 2 'tables as text' pquery -t , --format json
	refuses 2 'not empty' pquery -t ''
}

test_quiet_leaves_only_the_rows() {
	three_samples
	same "$(pquery --limit 1 | grep -v '^#')" "$(pquery --limit 1 -q)"
	for view in --top-symbols --samples --folded; do
		same "$(pquery $view --format csv | tail -n +2)" "$(pquery $view --format csv -q)"
	done
}

test_fields_choose_the_columns_of_samples() {
	three_samples
	same $'sym,period,stack,ip\nleaf,10,mid;leaf,0x0000000000010610' \
		"$(pquery --samples --format csv -F sym,period,stack,ip | sed -n 1,2p)"
	same '{"comm":"a,b","wall_time":null,"stack":["mid"]}' \
		"$(pquery --samples --format json -F comm,wall_time,stack | jq -c '.samples[2]')"
	same 'time_ns event comm pid tid cpu period addr dso symbol time' \
		"$(pquery --samples --format tsv -F -host,-wall_time,-wall_time_ns -F -stack,+time | sed -n '1s/\t/ /gp')"
	refuses 2 "no column 'nothing' to take away" pquery --samples --format csv -F -nothing
}

# Page faults of one program, with addresses, beside an event without.
faults() {
	compile app alone.c -g -static -nostdlib -fno-stack-protector
	record --no-bpf-event --all-user -d -e page-faults/period=1/ -- ./app
	pidx build -q
}

test_a_missing_value_is_null_or_a_dash_or_empty() {
	faults
	same null "$(pquery -e cpu-clock,page-faults --sort dpage --format json | jq '.events[0].rows[0].dpage')"
	has "$(pquery --sort dpage -q -t ,)" '^100.00%,[0-9]+,-$'
	has "$(pquery --sort dpage --format csv)" '^cpu-clock,,[0-9]+,'
	same '[null]' "$(pquery --samples -F event,daddr --format json | jq -c '[.samples[] | select(.event == "cpu-clock").daddr] | unique')"
	same "$(perf script -F event,addr | awk '/page-faults/ { print $2 }')" \
		"$(pquery --samples -e page-faults -F daddr --format csv -q | sed 's/^0x0*//')"
}

test_fields_are_labels_in_pprof() {
	local tags
	faults
	pquery -e page-faults --export pprof -o profile
	tags=$(go tool pprof -tags -sample_index samples profile)
	has "$tags" ' 8\.0 \(.*\): pages$'
	# A number that is 0 is a label too.
	has "$(sed -n '/symoff_daddr:/,/^$/p' <<<"$tags")" ': 0$'
	has "$(go tool pprof -tags -sample_index samples -tagfocus symoff_daddr=4096:8192 profile)" ' 2\.0 \(.*\): pages$'
	pquery -e page-faults --export pprof -F symbol_daddr -o profile
	same 'comm pid symbol_daddr tid' "$(go tool pprof -tags profile | sed -n 's/^ *\(.*\): Total.*/\1/p' | xargs)"
}

test_a_weight_names_its_field() {
	faults
	local weighed=(-e page-faults --where 'symbol_daddr == pages' --weight symoff_daddr)
	has "$(pquery "${weighed[@]}" --flamegraph)" '<title>all \(114688 symoff_daddr in 8 samples'
	same '["symoff_daddr",114688]' "$(pquery "${weighed[@]}" -g --format json | jq -c '.events[0] | [.weighed_by, .rows[0].callgraph.sum]')"
	pquery "${weighed[@]}" --export pprof -o profile
	has "$(go tool pprof -top profile)" '^Type: symoff_daddr'
}
