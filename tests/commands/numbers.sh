# shellcheck shell=bash
# Weights that are easy to get wrong: running counts in any order, and sums at the edge of 64 bits.

periods() {
	pquery --format json "$@" | jq -r '.events[] | .name + (.rows[] | " \(.symbol) \(.samples) \(.period)")'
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
