# shellcheck shell=bash
# Asking about fields: --where, --weight, --stats, --histogram, --group and --diff-by.

WITH_RAW=0x105a7 # identifier, ip, tid, time, chain, cpu, period, raw
LEAF=chain=U,0x10610,0x10510,0x10410 MID=chain=U,0x10510,0x10410

# allocations [FILE] [LINE]...: a tracepoint with sizes, one with results, and a clock.
allocations() {
	{
		cat <<-EOF
			event type=2 config=1 fields=$WITH_RAW : mem:alloc
			field size=8 : u64 bytes
			field size=8 : char pool[8]
			field size=4 signed : int pid
			print : "%s", REC->pool
			event type=2 config=2 fields=$WITH_RAW : sys:exit
			field size=8 signed : long ret
			print : "%ld", REC->ret
			event : cpu-clock
		EOF
		app_script
		cat <<-EOF
			sample $LEAF raw=8:16,8=small,4:77 times=3 period=2
			sample $MID raw=8:4096,8=large,4:77
			sample $LEAF raw=8:1000,8=large,4:78
			sample event=1 $LEAF raw=8:-2 times=2
			sample event=1 $MID raw=8:7
			sample event=2 $MID period=50
		EOF
		printf '%s\n' "${@:2}"
	} | mkperf script "${1:-perf.data}"
	pidx build -q "${1:-perf.data}" 2>/dev/null
}

# members FILTER OPTION...: that of each row, as one line of JSON.
members() {
	pquery --format json "${@:2}" | jq -c ".events[].rows[] | (.. | numbers) += 0 | $1"
}

test_a_missing_value_has_a_row_and_matches_no_comparison() {
	allocations
	same $'[null,5]\n[-2,2]\n[7,1]\n[null,1]' "$(members '[.ret, .samples]' --sort ret)"
	has "$(pquery --sort trace.ret)" ' 5 +-$'
	same 'sys:exit 1' "$(rows event --where 'ret != -2')"
	same $'mem:alloc 5\nsys:exit 1\ncpu-clock 1' "$(rows event --where '!(ret == -2)')"
	same 'leaf 2' "$(rows symbol --where 'ret < 0' --where 'dso == app')"
	same $'mid 1\nmid 1' "$(rows symbol --where 'period > 9 || bytes >= 4K')"
	same 'small 3' "$(rows pool --where 'pool ~ "s*" && addr == 0x10610 && time < 100.5')"
}

test_a_plain_name_yields_to_other_fields() {
	allocations
	same '10 5' "$(rows pid -e mem:alloc)"
	same $'77 4\n78 1' "$(rows trace.pid -e mem:alloc)"
	same '["symbol","pool","trace.pool"]' "$(members 'keys_unsorted[:3]' --sort sym,pool,trace.pool,pool -e mem:alloc --limit 1)"
	same '[2,6]' "$(members '[.period, .row_period]' --sort period -e mem:alloc --limit 1)"
}

test_what_is_wrong_with_a_field_is_said() {
	allocations
	refuses 2 "--sort: no field 'byts'; the nearest are: trace.bytes" pquery --sort comm,byts
	refuses 2 "--where: at column 12 .*no field 'cmm'; the nearest are: comm" pquery --where 'ret < 0 && cmm == a'
	refuses 2 'at column 6 .*pool is a string' pquery --where 'pool < 3'
	refuses 2 'at column 8 .*ret is a number' pquery --where 'ret == none'
	refuses 2 '~ is for strings' pquery --where 'ret ~ "1*"'
	refuses 2 '--weight: pool is not a number' pquery --weight pool
	refuses 2 "no field 'daddr'; it comes from perf record -d" pquery --histogram daddr
	refuses 1 'no selected event has the field trace.ret; it is of sys:exit' pquery -e cpu-clock --stats ret
	refuses 1 "no sample matches --where 'ret > 7'" pquery --where 'ret > 7'
	refuses 1 'though each matches some' pquery --where 'ret > 0' --symbol leaf
	refuses 2 '--stats does not go with --folded' pquery --folded --stats ret
	refuses 2 '--group and --ratio do not go with --tree' pquery --tree --group
	refuses 2 '--diff-by goes with --diff' pquery --diff-by share
}

test_fields_are_listed_with_types_and_events() {
	allocations
	has "$(pquery --list-fields)" '^ +trace.ret +signed +sys:exit$'
	has "$(pquery --list-fields --format tsv)" $'^trace\tstring\tmem:alloc,sys:exit$'
	lacks "$(pquery --list-fields -e cpu-clock)" trace
	# Each can be a key, with trees and totals too, and be given with the samples.
	for field in $(pquery --list-fields --format json | jq -r '.fields[].field'); do
		same 9 "$(members .samples --sort "$field" -g | jq -s add)"
		same 9 "$(members .samples --timeline="$field" | jq -s add)"
		[ "$field" = addr ] || same 9 "$(members .samples --sort "$field" --children | jq -s add)"
		same 10 "$(pquery --samples -F "$field" --format csv | wc -l)"
	done
}

test_a_field_is_the_weight_of_every_view() {
	allocations
	same $'app;main;mid 4096\napp;main;mid;leaf 1048' "$(pquery --folded --weight bytes)"
	same $'["mid",4096,1,79.63]\n["leaf",1048,7,20.37]' "$(members '[.symbol, .sum, .period, .percent]' --weight bytes)"
	same '["large",0,5096]' "$(members 'select(.symbol == "main") | [.pool, .sum, .total_sum]' --weight bytes --children --sort pool,symbol --limit 2)"
	same '[1048,4]' "$(members 'select(.symbol == "leaf") | [.sum, .samples]' --weight bytes --callees mid)"
	same 5144 "$(members .callgraph.sum --weight bytes --tree)"
	same 5144 "$(members '.series | add' --weight bytes --timeline)"
	same 0.93 "$(members .percent --weight bytes --where 'bytes < 100' --percentage absolute)"
	has "$(pquery --flamegraph --weight bytes)" 'leaf.*20\.37%'
	same 'app;main;mid 5144' "$(pquery --folded --weight bytes --hide leaf)"
}

test_weights_are_neither_negative_nor_wrapped() {
	allocations perf.data "sample $LEAF raw=8:0x8000000000000000,8=huge,4:0 times=2"
	refuses 1 "ret has negative values.*--where 'ret >= 0'" pquery --weight ret
	same 7 "$(members .sum --weight ret --where 'ret >= 0')"
	refuses 1 'add up to more than 64 bits' pquery --weight bytes --folded
	same 5144 "$(members .sum --weight bytes --sort comm --where 'pool != huge')"
	same '[null,true]' "$(members '.stats | [.sum, .mean > 9.2e18]' --stats bytes --sort comm --where 'pool == huge')"
}

test_statistics_of_each_row() {
	allocations
	same '{"count":5,"sum":5144,"min":16,"mean":1028.8,"p50":16,"p90":4096,"p99":4096,"max":4096}' \
		"$(members .stats --stats bytes --sort comm)"
	same '[3,-2,1,7]' "$(members '.stats | [.sum, .min, .mean, .max]' --stats ret --sort comm)"
	# They are of a row's own samples.
	same $'["main",0,null]\n["mid",1,4096]\n["leaf",4,1000]' \
		"$(members '[.symbol, .stats.count, .stats.max]' --stats bytes --children)"
	same $'["main",0]\n["mid",1]\n["leaf",4]' "$(members '[.symbol, .stats.count]' --stats bytes --children -g)"
	has "$(pquery --stats bytes --sort pool)" ' 2 +5096 +1000 +2548.00 +1000 +4096 +4096 +4096 +large$'
}

test_a_histogram_names_the_condition_for_its_tail() {
	allocations
	same $'[16,31,3]\n[32,511,0]\n[512,1023,1]\n[1024,4095,0]\n[4096,8191,1]' "$(members '[.from, .to, .samples]' --histogram bytes)"
	same $'[0,4999,5]' "$(members '[.from, .to, .samples]' --histogram bytes --buckets 1)"
	same $'[-2,-2,2]\n[-1,6,0]\n[7,7,1]' "$(members '[.from, .to, .samples]' --histogram ret)"
	tail=$(pquery --histogram bytes --where 'symbol == leaf' | sed -n "s/^# Select the tail (25.00%) with --where '\(.*\)'$/\1/p")
	same '1000 1' "$(rows bytes --where "$tail")"
}

test_fields_of_several_inputs_and_of_a_base() {
	allocations old.data
	allocations new.data "sample $MID raw=8:500,8=fresh,4:0 times=2"
	same $'small 6\nlarge 4\nfresh 2' "$(rows pool -i old.data -i new.data -e mem:alloc)"
	same '["fresh",1000,0,1000,2,0]' "$(members '[.pool, .sum, .base_sum, .change, .stats.count, .base_stats.count]' \
		-i new.data --diff old.data --sort pool --weight bytes --stats bytes --limit 1)"
	same 'app;main;mid 4096 5096' "$(pquery -i new.data --diff old.data --folded --weight bytes --where 'symbol == mid')"
	same '[2,0]' "$(members 'select(.from == 256) | [.samples, .base_samples]' -i new.data --diff old.data --histogram bytes)"
}

test_events_side_by_side_and_their_ratio() {
	with_app <<-EOF
		event type=0 config=0 : cycles:u
		event type=4 config=1 : cpu/event=1,umask=2/
		sample $LEAF period=100 times=3
		sample $MID period=100
		sample event=1 $LEAF period=75 times=2
		sample event=1 chain=U,0x10410 period=50
	EOF
	pidx build -q
	ratio=cpu/event=1,umask=2//cycles
	same $'["leaf",75,150,0.5]\n["mid",25,0,0]\n["main",0,50,null]' \
		"$(members "[.symbol, .\"cycles:u\".percent, .\"cpu/event=1,umask=2/\".period, .\"$ratio\"]" --ratio $ratio)"
	has "$(pquery --ratio $ratio,cycles/cycles --limit 1)" "^# In all, $ratio is 0.5; cycles/cycles is 1$"
	has "$(pquery --group)" '^ +75.00% +75.00% +app +\[\.\] leaf$'
	same $'["main",0.5]\n["mid",0.375]' "$(members "[.symbol, .\"$ratio\"]" --ratio $ratio --children --limit 2)"
	refuses 2 "'cycles/misses' is not A/B.*cycles:u" pquery --ratio cycles/misses
}

# run_of FILE LEAF MID: that many samples in each.
run_of() {
	{ app_script && printf 'sample %s times=%d\n' $LEAF "$2" $MID "$3"; } | mkperf script "$1"
	pidx build -q "$1"
}

test_shares_compare_runs_of_unequal_length() {
	run_of base.data 750 250
	run_of longer.data 1500 500
	run_of worse.data 250 250
	exits 1 pquery -i longer.data --diff base.data --fail-above 5 >/dev/null 2>&1
	pquery -i longer.data --diff base.data --diff-by share --fail-above 0 >/dev/null
	same $'["leaf",-25,false]\n["mid",25,false]' "$(members '[.symbol, .share_change, .within_noise]' -i worse.data --diff base.data --diff-by share)"
	pquery -i worse.data --diff base.data --diff-by share --fail-above 26 >/dev/null
	exits 1 pquery -i worse.data --diff base.data --diff-by share --fail-above 24 >/dev/null 2>error
	has "$(cat error)" 'grown by 25.00 points'
	same '' "$(members . -i worse.data --diff base.data --diff-by share --percent-limit 26)"
	same $'app;main;mid 125 250\napp;main;mid;leaf 375 250' "$(stacks -i worse.data --diff base.data --diff-by share)"
	same '["leaf",-25]' "$(members '[.symbol, .share_change]' -i worse.data --diff base.data --diff-by share --children --limit 1)"
}

test_the_mean_of_times_is_a_time() {
	with_app <<-EOF
		sample t=9000000001000000001 $LEAF
		sample t=9000000002000000002 $LEAF
		sample t=9000000006000000006 $LEAF
	EOF
	pidx build -q
	has "$(pquery --stats time)" ' 9000000001.000000001 +9000000003.000000003 '
	same '"0x0000000000010610"' "$(members .stats.mean --stats addr)"
}

test_a_group_says_what_each_event_weighs() {
	allocations
	has "$(pquery --group)" '^# cpu-clock has 1 samples, which weigh 50$'
}

test_all_fields_of_samples_that_have_none() {
	with_app <<<"sample $LEAF"
	pidx build -q
	refuses 1 'these samples have no fields for \*' pquery --samples --format csv -F '*'
	same $'comm\napp' "$(pquery --samples --format csv -F 'comm,*')"
}
