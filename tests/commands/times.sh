# shellcheck shell=bash
# Times that are not known: the date without -k, and the totals of perf record --off-cpu.

NO_TIME=0xffffffff00000000

off_cpu() {
	with_app <<-EOF
		event : cpu-clock
		event config=10 : offcpu-time
		sample t=2000000000 chain=U,0x10610 period=7
		sample t=4000000000 chain=U,0x10510 period=9
		sample t=$NO_TIME event=1 chain=U,0x10510,0x10410 period=5000000
		sample event=1 chain=U,0x10610,0x10410 period=3000000
	EOF
	pidx build -q
}

test_totals_of_off_cpu_do_not_stretch_the_recording() {
	off_cpu
	same '2000000000 4000000000' "$(pidx info --format json | jq -r '"\(.first_time_ns) \(.last_time_ns)"')"
	same $'app;main;leaf 3000000\napp;main;mid 5000000' "$(pquery --folded --event offcpu-time)"
	same 'leaf 1' "$(rows symbol --time 0%-50% 2>note)"
	has "$(cat note)" '^pquery: 2 samples are left out.* no time$'
	same 'mid 1' "$(rows symbol --time 50%-100%)"
	same 'mid 1' "$(rows symbol --time +1s, --event cpu-clock 2>&1)"
	same '[["cpu-clock",16,[7,9]]]' \
		"$(pquery --timeline --buckets 2 --format json | jq -c '[.events[] | select(.samples > 0) | [.name, .period, .series]]')"
	refuses 1 'no sample that has a time' pquery --timeline --event offcpu-time
}

test_totals_of_off_cpu_show_no_time() {
	off_cpu
	same $'2 1\n4 1\nnull 2' "$(pquery --sort time --format json | jq -r '.events[].rows[] | "\(.time) \(.samples)"' | sed 's/\.0* / /')"
	has "$(pquery --sort time)" '100.00% +2  -$'
	same 'time_ns;2000000000;4000000000;;' "$(pquery --samples --format csv | cut -d , -f 4 | paste -sd ';')"
	same '[2000000000,4000000000,null,null]' "$(pquery --samples --format json | jq -c '[.samples[].time_ns]')"
	same '[[0,0],[5,3]]' "$(pquery --export firefox --event offcpu-time | jq -c '.threads[].samples | [.time, .weight] | map(map(. + 0))')"
}

test_a_wait_in_the_raw_data_overrides_the_sample_around_it() {
	with_app <<-EOF
		event config=10 fields=0x10507 : offcpu-time
		sample t=2000000000 pid=99 kernel ip=0xffffffff81000000 stack=0xa0000000a,700,3,U,0x10610,0x10410,0
		sample t=$NO_TIME stack=0xa0000000a,40,3,U,0x10510,0x10410,0
		sample stack=0xa0000000a,40,300,U,0x10510
	EOF
	same $'app;main;leaf 700\napp;main;mid 40' "$(pquery --folded)"
	same 'app;main;leaf 700' "$(pquery --folded --time 1,3)"
	has "$(findings)" '^malformed'
}

# dated HOST [SECONDS]: HOST.data, whose clock showed 1 s at that date, with samples at 2 s and 4 s.
dated() {
	with_app --pipe --hostname "$1" <<-EOF
		${2:+record type=80 words=29,0x100000001,${2}000000000,1000000000}
		sample t=2000000000 ip=0x10610
		sample t=4000000000 ip=0x10610
	EOF
	mv perf.data "$1.data"
	touch -d 2001-02-03 "$1.data"
	pidx build -q "$1.data"
}

test_the_date_comes_from_the_recording_and_never_from_its_file() {
	dated a 1700000000
	dated b
	same 'a,2023-11-14T22:13:21.000000000Z,1700000001000000000,2000000000' "$(pquery -i a.data --samples --format csv | sed -n 2p | cut -d , -f 1-4)"
	has "$(pidx info a.data)" '^# captured on +: 2023-11-14 22:13:20 UTC'
	same 'b,,,2000000000' "$(pquery -i b.data --samples --format csv | sed -n 2p | cut -d , -f 1-4)"
	same '[null,null]' "$(pquery -i b.data --samples --format json | jq -c '.samples[0] | [.wall_time, .wall_time_ns]')"
	has "$(pidx info b.data)" '^# captured on +: unknown'
	same '[0,[0,2000]]' "$(pquery -i b.data --export firefox | jq -c '[.meta.startTime + 0, (.threads[0].samples.time | map(. + 0))]')"
}

test_hosts_go_by_date_if_all_have_one_and_else_start_together() {
	hosts() { pquery "$@" --samples --format json | jq -r '[.samples[].host] | join("")'; }
	dated a 1700000000
	dated b 1600000000
	dated c
	same bbaa "$(hosts -i a.data -i b.data)"
	same acac "$(hosts -i a.data -i c.data)"
}

test_an_older_index_gives_no_guessed_date() {
	needs_kept_indexes
	xz -dc "$TESTS/indexes/format-1.pidx.xz" >kept.pidx
	same null "$(pquery -i kept.pidx --samples --format json | jq '.samples[0].wall_time')"
}
