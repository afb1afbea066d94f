# shellcheck shell=bash
# The filters, views and settings of pquery.

three_stacks() {
	with_app <<-EOF
		sample t=2000000000 chain=U,0x10610,0x10520,0x10420 period=1 times=6
		sample t=3000000000 chain=U,0x10618,0x10420 period=2 times=2 cpu=1
		sample t=4000000000 chain=U,0x10510,0x10420 period=15 times=2 tid=11
	EOF
}

percents() {
	pquery --format json "$@" | jq -r '[.events[].rows[] | "\(.symbol)=\(.percent + 0)"] | join(" ")'
}

tree() {
	pquery "$@" | grep -v '^#' | sed 's/ *$//'
}

test_weights_limits_and_percentages() {
	three_stacks
	same 'mid=75 leaf=25' "$(percents)"
	same 'leaf=80 mid=20' "$(percents --weight samples)"
	same 'mid=75' "$(percents --limit 1)"
	same 'mid=75 leaf=25' "$(percents --percent-limit 25)"
	same 'mid=75' "$(percents --percent-limit 25.1)"
	same 'leaf=100' "$(percents --tid 10)"
	same 'leaf=25' "$(percents --tid 10 --percentage absolute)"
	has "$(pquery --tid 10)" '^# Samples: 8 .*\(25.00% of the whole\)$'
	has "$(pquery --limit 1)" '^# 1 more rows hold 25.00%$'
}

test_time_forms() {
	three_stacks
	same 'leaf 8' "$(rows symbol --time ,3.5)"
	same 'leaf 3' "$(rows symbol --time 2.000000005,3.000000001)"
	same 'mid 2' "$(rows symbol --time 3.5,)"
	same 'leaf 2' "$(rows symbol --time +1s,+2000ms)"
	same 'leaf 6' "$(rows symbol --time 25%/1)"
	same $'mid 2\nleaf 6' "$(rows symbol --time 0%-10%,90%-100%)"
	same $'mid 2\nleaf 6' "$(rows symbol --time '1,2.5 3.9,5')"
}

test_ip_filter() {
	with_app <<-EOF
		sample chain=U,0x10610 times=4
		sample chain=U,0x10618 times=2
		sample chain=U,0x999
		exec pid=20 : app
		mmap start=0x50000 : $PWD/app
		sample chain=U,0x50610 times=3
	EOF
	same '10 4' "$(rows pid --ip 0x10610)"
	same '10 6' "$(rows pid --ip 10610-10618)"
	same $'10 4\n20 3' "$(rows pid --ip app:0x610)"
	same $'0x0000000000050610 3\n0x0000000000000999 1' "$(rows addr --ip 0x999,0x50000-0x60000)"
}

test_graph_modes() {
	three_stacks
	same '    80.00%             8  app            [.] leaf
            |
            ---main
               |
               |--60.00%--mid
               |          leaf
               |
                --20.00%--leaf' "$(tree -g graph,caller --weight samples --limit 1)"
	same '    80.00%             8  app            [.] leaf
            |
            ---leaf
               |
               |--75.00%--mid
               |          main
                --25.00%--[...]' "$(tree --call-graph 30,fractal --weight samples --limit 1)"
	same "$(tree -g 30 --weight samples --limit 1)" "$(tree -g fractal,0,1 --weight samples --limit 1)"
	same '    80.00%             8  app            [.] leaf
6 leaf;mid;main
2 leaf;main' "$(tree -gfolded,count --weight samples --limit 1)"
	same '    80.00%             8  app            [.] leaf
           60.00%
                leaf
                mid
                main' "$(tree -g flat,50 --weight samples --limit 1)"
	same "$(pquery)" "$(pquery -g none)"
}

test_trees_as_json() {
	three_stacks
	same '[["leaf"],8,100,[[["mid","main"],6,60,[]],[["main"],2,40,[]]]]' \
		"$(pquery -g --format json | jq -c 'def brief: [.frames, .samples, .percent + 0, (.children | map(brief))]; .events[0].rows[1].callgraph | brief')"
	same '{"stack":["app","main","leaf"],"weight":4}' "$(pquery --folded --format json | jq -c '.stacks[1]')"
}

test_unresolved_frames() {
	with_app <<-EOF
		sample chain=U,0x10810,0x10810,0x10820,0xdead00000001,0xdead00000001,0xdead00000002,0x10420
		sample chain=U,0xbeef,0xbeef
	EOF
	same $'[unknown] [unknown] 1\napp [unknown] 1' "$(rows dso,symbol)"
	same 'app;[unknown];[unknown] 1
app;main;[unknown];[unknown];[unknown];[app];[app];[app] 1' "$(stacks)"
	same 'app;[unknown] 1
app;main;[unknown];[unknown];[app];[app] 1' "$(stacks --merge-recursive)"
	has "$(pquery -g folded)" ' app\+0x810;app\+0x810;app\+0x820;\[unknown\];\[unknown\];\[unknown\];main$'
	has "$(pquery -g folded,address)" ';0x0000dead00000001;0x0000dead00000001;0x0000dead00000002;main\+0x20$'
	has "$(pquery -g folded,address)" ' 0x000000000000beef;0x000000000000beef$'
}

test_indirect_recursion() {
	with_app <<<'sample chain=U,0x10610,0x10520,0x10420,0x10520,0x10530,0x10420'
	same 'app;main;mid;main;mid;leaf 1' "$(stacks --merge-recursive)"
	same 'app;main;mid;leaf 1' "$(stacks --merge-recursive=indirect)"
}

test_events_are_never_added_together() {
	with_app <<-EOF
		event config=9 : dummy
		event : cpu_core/cycles:P/
		event : cpu_atom/cycles:P/
		event : faults:u
		sample event=1 chain=U,0x10610
		sample event=2 chain=U,0x10610 times=2
		sample event=3 chain=U,0x10610 times=4
	EOF
	same $'leaf 1\nleaf 2\nleaf 4' "$(rows symbol)"
	same 'app;leaf 3' "$(stacks 2>note)"
	has "$(cat note)" 'showing the event cpu_core/cycles:P/'
	same 'app;leaf 4' "$(stacks --event faults 2>&1)"
	same 'app;leaf 3' "$(stacks --event cycles 2>&1)"
	same 'app;leaf 2' "$(stacks --event cpu_atom/cycles:P/)"
}

test_no_match_says_what_there_is() {
	three_stacks
	pidx build -q
	refuses 1 'no sample matches --pid 7; there are: 10 \(app\), 10 \(:11\)$' pquery --pid 7
	refuses 1 'matches --comm ap; the nearest are: app; there are: app, :11$' pquery --comm ap --folded
	refuses 1 'matches --event cycles; there are: cpu-clock$' pquery --event cycles
	refuses 1 'matches --cpu 9; there are: 0, 1$' pquery --pid 10 --cpu 9
	refuses 1 'the samples run from 2.000000000 to 4.000000001' pquery --time 7,8
	refuses 1 'matches --ip 5; there are: 0x10610 \(app\)' pquery --ip 5
	refuses 1 'all of --tid 11 --cpu 1, though each matches some' pquery --tid 11 --cpu 1
}

test_names_stay_text() {
	printf 'comm : %b\nsample chain=U,0x10610\n' 'a 12 [b];"<\033[1m\377\303\251\342\200\256' | with_app
	same $'a 12 [b];"<\033[1m\\xff\303\251\342\200\256 1' "$(rows comm)"
	same $'a 12 [b]\\x3b"<\\x1b[1m\\xff\303\251\\xe2\\x80\\xae;leaf 1' "$(stacks)"
	lacks "$(pquery --sort comm -g; pidx info; exits 1 pquery --pid 1 2>&1)" $'\033|\377|\342\200\256'
}

test_folded_lines_are_in_byte_order() {
	local count=0
	mkperf script perf.data <<-EOF
		$(for name in f f.cold 'f 1' 'f 9' f0 'f<'; do echo "symbol at=$((0x400 + 16 * ++count)) size=16 : $name"; done)
		elf id=a : $PWD/a
		mmap id=a start=0x10000 : $PWD/a
		$(for i in 1 2 3 4 5 6; do echo "sample chain=U,0x104${i}4 times=5" && echo "sample chain=U,0x10414,0x104${i}4"; done)
	EOF
	same 12 "$(stacks | wc -l)"
	stacks | sort -c
}

test_terminal_shows_a_screenful() {
	mkperf random perf.data --symfs root
	pidx build -q --symfs root
	script -qec 'stty rows 20; pquery' /dev/null >screen
	has "$(cat screen)" '^# [0-9]+ more rows hold .*--limit 0 shows all'
	[ "$(wc -l <screen)" -lt 20 ]
	same "$(pquery)" "$(NO_COLOR=1 PAGER=cat script -qec 'stty rows 20 cols 200; pquery --limit 0' /dev/null | tr -d '\r')"
}

test_costly_patterns_are_refused() {
	local pattern

	for pattern in 'a++++++++++++++++++++++' '((a{99}){99}){99}' '(a{,99}){,99}' '(a*)*\1'; do
		refuses 2 'repeats too much or has a back-reference' pquery --focus "$pattern"
	done
	with_app <<<'sample ip=0x10604'
	same 'leaf 1' "$(rows symbol --focus '^([a-f]+|l){1,20}$')"
}

test_a_name_with_a_comma_is_not_a_list() {
	{
		app_script | sed 's/: leaf/: main,mid/'
		echo 'sample ip=0x10404'
		echo 'comm : app,other'
		echo 'sample ip=0x10604 times=2'
	} | mkperf script perf.data
	same 'app,other 2' "$(rows comm --comm app,other)"
	same 'main,mid 2' "$(rows symbol --symbol main,mid)"
	same 'main 1' "$(rows symbol --symbol mid,main)"
}

test_patterns_match_aliases_and_versions_whole() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : cfree@GLIBC_2.2.5
		symbol at=0x400 size=0x100 : free
		symbol at=0x400 size=0x100 : __libc_free
		symbol at=0x500 size=0x100 : main
		elf id=app : $PWD/app
		buildid id=app : $PWD/app
		exec pid=10 : app
		mmap start=0x10000 : $PWD/app
		sample chain=U,0x10410
		sample chain=U,0x10510
	EOF
	for pattern in '^free$' '^cfree$' __libc_free; do
		same 'app;main 1' "$(stacks --ignore "$pattern")"
		same 'app;cfree@GLIBC_2.2.5 1' "$(stacks --focus "$pattern")"
	done
	same 2 "$(stacks --ignore '^__libc' | wc -l)"
}
