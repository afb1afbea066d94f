# shellcheck shell=bash
# Weights that are easy to get wrong: running counts in any order, and sums at the edge of 64 bits.

periods() {
	pquery --format json | jq -r '.events[] | .name + (.rows[] | " \(.symbol) \(.samples) \(.period)")'
}

# overwritten FIELDS START: three samples of a group as --overwrite stores them, with counts from START.
overwritten() {
	with_app <<-EOF
		event fields=$1 read=0x1f flags=0x8040000 : cycles
		event fields=$1 read=0x1f flags=0x8040000 : faults
		sample t=3000000000 chain=U,0x10610 period=10 counters=100,$(($2 + 37)),101,$(($2 + 703))
		sample t=2500000000 chain=U,0x10510 period=10 counters=100,$(($2 + 25)),101,$(($2 + 700))
		sample t=2000000000 chain=U,0x10410 period=10 counters=100,$(($2 + 10)),101,$(($2 + 700))
	EOF
}

test_counts_rise_by_time_and_not_by_place_in_the_file() {
	local fields
	for fields in 0x10137 0x10133; do # with and without times
		overwritten $fields 0
		same $'cycles mid 1 15\ncycles leaf 1 12\ncycles main 1 10\nfaults main 1 700\nfaults leaf 1 3' "$(periods)"
	done
}

test_counts_from_before_the_oldest_sample_go_to_no_function() {
	overwritten 0x10137 5000
	same $'cycles mid 1 15\ncycles leaf 1 12\nfaults leaf 1 3' "$(periods)"
}

test_periods_beyond_64_bits_are_refused() {
	local second
	for second in 'ip=0x10610' 'ip=0x10510 pid=11'; do
		with_app <<<$'sample ip=0x10610 period=0x8000000000000000\n'"sample $second period=0x8000000000000005"
		refuses 1 'the periods of cpu-clock add up to more than 64 bits' pidx build -q
	done
	with_app <<<'sample ip=0x10610 period=0x9000000000000000'
	pidx build -q
	refuses 1 'add up to more than 64 bits' pquery -i perf.data -i perf.data
	refuses 1 'add up to more than 64 bits' pquery --diff perf.data --flamegraph
	refuses 1 'the 63 bits that pprof holds' pquery --export pprof
	with_app <<-EOF
		event : cpu_core/cycles/
		event : cpu_atom/cycles/
		sample ip=0x10610 period=0x9000000000000000
		sample ip=0x10610 period=0x9000000000000000 event=1
	EOF
	pidx build -q
	refuses 1 'on all PMUs add up to more than 64 bits' pquery --folded
	same 'app;leaf 10376293541461622784' "$(pquery --folded --event cpu_atom/cycles/)"
}

test_periods_up_to_64_bits_are_exact() {
	local view
	with_app <<<'sample chain=U,0x10610,0x10410 period=5'
	mv perf.data small.data
	with_app <<<$'sample chain=U,0x10610,0x10410 period=0x6000000000000000 times=2\nsample chain=U,0x10510,0x10410 period=0x3000000000000000'
	same $'app;main;leaf 13835058055282163712\napp;main;mid 3458764513820540928' "$(pquery --folded)"
	has "$(pquery --children --format csv)" ',main,0,0,0.00,3,17293822569102704640,100.00,'
	has "$(pquery --tree)" '80.00%.*leaf'
	has "$(pquery --callers leaf)" '100.00% +2 .* main'
	has "$(pquery --flamegraph)" 'leaf.*80.00%'
	for view in csv json; do
		has "$(pquery --diff small.data --format $view)" '[, ]13835058055282163707,'
		has "$(pquery -i small.data --diff perf.data --format $view)" '[, ]-13835058055282163707,'
	done
}
