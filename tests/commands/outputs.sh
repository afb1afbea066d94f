# shellcheck shell=bash
# Formats, exports and the terminal.

workload() {
	mkperf random perf.data --samples 3000 --processes 4 --depth 8 --functions 15 --symfs root --truth truth
	pidx build -q --symfs root
}

true_stacks() {
	truth_of cpu-clock | sed 's/^[^;]*;//' | add_up
}

hostile_names() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : =cmd|"a",b
		symbol at=0x500 size=0x100 : </title><script>&]]>$(printf '\033[2J\377\t');x
		elf id=app : $PWD/app
		exec pid=10 : @sum(1)
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10410,0x10520 times=2
		sample chain=U,0x10510
	EOF
	pidx build -q
}

test_names_stay_text() {
	local view
	hostile_names
	for view in '--sort comm,symbol' --children '--callers =cmd|"a",b' --timeline=function --samples '--diff perf.data'; do
		read -ra view <<<"$view"
		lacks "$(pquery "${view[@]}" | cat -v)" '\^\['
		pquery "${view[@]}" --format json | python3 -m json.tool >/dev/null
		pquery "${view[@]}" --format csv >out.csv
		pquery "${view[@]}" --format tsv >out.tsv
		python3 - <<-'EOF'
			import csv
			for table in list(csv.reader(open("out.csv"))), [line[:-1].split("\t") for line in open("out.tsv")]:
			    assert len(table) > 1 and len({len(row) for row in table}) == 1, table
			    assert not any(cell[:1] in ("=", "@") or "\x1b" in cell for row in table for cell in row), table
		EOF
	done
	pquery --flamegraph -o flame.svg
	same 1 "$(xmllint --xpath 'count(//*[local-name() = "script"])' flame.svg)"
	has "$(xmllint --xpath 'string(/*)' flame.svg)" '</title><script>&]]>'
	for view in firefox speedscope; do pquery --export $view | python3 -m json.tool >/dev/null; done
}

test_flame_graphs() {
	local kind
	workload
	for kind in '' --inverted '--diff perf.data'; do
		# shellcheck disable=SC2086
		pquery --flamegraph $kind -o flame.svg
		has "$(xmllint --xpath 'string(/*)' flame.svg)" "$(rows symbol | awk 'NR == 1 { print $1 }')"
		lacks "$(cat flame.svg)" '(href|src)='
	done
}

test_the_svg_zooms_and_searches_in_a_browser() {
	mkperf script perf.data <<-EOF
		symbol at=0x700 size=0x100 : operator[]
		$(app_script)
		sample chain=U,0x10604,0x10508,0x10408 times=5
		sample chain=U,0x10504,0x10408 times=2
		sample chain=U,0x10604,0x10708,0x10408
		sample chain=U,0x10404 times=2
	EOF
	pquery --flamegraph --percent-limit 15 -o flame.svg
	mkperf random large.data --symfs root --samples 130000 --functions 3000 --depth 20
	pquery -i large.data --symfs root --flamegraph --percent-limit 1 -o large.svg
	in_browser svg "file://$PWD/flame.svg"
}

test_a_zoom_holds_the_stacks_that_begin_with_it() {
	local zoom
	boxes() {
		pquery --flamegraph --format json --weight samples --percent-limit 0.000001 "$@" | jq -r '.frames as $frames |
			foreach .boxes[] as $box ([]; .[:$box.depth - 1] + [$frames[$box.frames[]].name]; "\(join(";")) \($box.weight)")'
	}
	workload
	zoom=$(stacks | awk -F ';' 'NF > 6 && !found++ { print $1 ";" $2 ";" $3 ";" $4 }')
	same "$(boxes | grep "^${zoom}[; ]")" "$(boxes --zoom "$zoom")"
	same "$(stacks | grep "^${zoom}[; ]" | sed 's/.* //' | add_up)" "$(boxes --zoom "$zoom" | sed -n 1p | sed 's/.* //')"
	same "$(for depth in 1 2 3; do stacks | grep "^$(cut -d ';' -f "-$depth" <<<"$zoom")[; ]" | sed 's/.* //' | add_up; done)" \
		"$(pquery --flamegraph --format json --zoom "$zoom" | jq '.above[1:][].samples')"
	zoom=$(rows symbol | awk 'NR == 1 { print $1 }')
	same "$(boxes --inverted | grep "^${zoom}[; ]")" "$(boxes --inverted --zoom "$zoom")"
	refuses 1 'no selected stack begins with' pquery --flamegraph --zoom 'app0;nothing'
}

test_speedscope_opens_the_export_and_the_samples() {
	workload
	pquery --export speedscope --tid 1000 -o profile
	in_browser speedscope "file://$TESTS/web/node_modules/speedscope/dist/release/index.html"
	pquery --samples --tid 1000 -o profile
	in_browser speedscope "file://$TESTS/web/node_modules/speedscope/dist/release/index.html"
}

test_pprof_reads_the_export() {
	workload
	pquery --export pprof -o profile.pb.gz
	same "$(true_stacks)" "$(go tool pprof -traces -unit ns -symbolize none profile.pb.gz | awk '
		/^-+\+/ { if (stack) print stack, weight; stack = ""; inside = 1; next }
		!inside || $1 ~ /:$/ { next }
		NF == 2 { weight = $1 + 0; stack = $2; next } { stack = $1 ";" stack }' | add_up)"
}

test_pprof_gets_lines_inlines_and_build_ids() {
	gcc -O2 -g -Wl,--build-id "$TESTS/programs/inlined.c" -o app
	record --all-user -- ./app
	pquery --export pprof -o profile.pb.gz
	has "$(go tool pprof -top -lines -symbolize none profile.pb.gz)" 'inlined.c:[0-9]+ \(inline\)'
	has "$(go tool pprof -raw -symbolize none profile.pb.gz)" "^1: .*/app $(build_id app)"
}

# Each instruction of a function that pprof gives samples to, as ADDRESS SELF TOTAL.
pprof_instructions() {
	go tool pprof -symbolize none -sample_index samples -disasm "\\b$1\\b" profile.pb.gz |
		awk '$3 ~ /^[0-9a-f]+:$/ && $2 != "." { print $3, $1 + 0, $2 }' | tr -d :
}

test_pprof_disassembles_every_layout() {
	local flags function
	echo 'void twin(long n) { for (volatile long i = 0; i < n; i++); }' >lib.c
	echo 'void twin(long); int main(void) { twin(20000000); for (volatile long i = 0; i < 20000000; i++); }' >app.c
	for flags in -pie/bfd -no-pie/bfd '-pie -fuse-ld=lld/bfd' '-no-pie -fuse-ld=lld/bfd' -no-pie/lld; do
		echo "with $flags"
		gcc -shared -fPIC -Wl,--build-id -fuse-ld="${flags#*/}" -Wl,--section-start=.text=0x9010 lib.c -o libtwin.so
		# shellcheck disable=SC2086
		gcc ${flags%/*} -Wl,--build-id app.c "$PWD/libtwin.so" -o app
		record --all-user -g -- ./app
		pquery --export pprof -o profile.pb.gz
		for function in main twin; do
			same "$(pquery --annotate $function --format json | jq -r '.events[].rows[].instructions[] | select(.samples > 0) | "\(.address[2:]) \(.samples)"')" \
				"$(pprof_instructions $function | awk '$2 { print $1, $2 }')"
		done
		# The call has the samples of its callee.
		has "$(objdump -d app | grep "^ *$(pprof_instructions main | awk '!$2 && $3 > most { most = $3; at = $1 } END { print at }'):")" 'twin'
	done
}

test_pprof_keeps_binaries_with_one_address_apart() {
	with_app <<-EOF
		symbol at=0x400 size=0x100 : shared
		elf id=lib : $PWD/lib.so
		mmap id=lib start=0x50000 : $PWD/lib.so
		sample chain=U,0x50410,0x10420 times=2
	EOF
	pquery --export pprof -o profile.pb.gz
	go tool pprof -raw -symbolize none profile.pb.gz >raw
	has "$(cat raw)" ' 0x41f M=1 main '
	has "$(cat raw)" ' 0x200010000000410 M=2 shared '
	has "$(cat raw)" '^2: 0x200010000000000/0x200020000000000/0x0 .*/lib.so '
}

test_firefox_gets_the_cpu_time_of_threads() {
	cpu() { pquery --export firefox "$@" | jq -c '[.meta.sampleUnits.threadCPUDelta, .threads[].samples.threadCPUDelta]'; }
	with_app <<-EOF
		event : cpu-clock
		event type=0 : cycles:u
		event config=2 : page-faults
		sample ip=0x10610 period=1500 times=3
		sample ip=0x10610 period=250000 tid=11
		sample ip=0x10610 period=70 event=1
		sample ip=0x10610 event=2
		sample kernel ip=0x10610 period=250000 pid=0
	EOF
	same '["µs",[1,2,1],[250],[0]]' "$(cpu --weight samples)"
	same '["variable CPU cycles",[70]]' "$(cpu --event cycles)"
	same '[null,null]' "$(cpu --event page-faults)"
}

test_speedscope_holds_every_stack() {
	workload
	same "$(true_stacks)" "$(pquery --export speedscope | jq -r '.shared.frames as $frames | .profiles[] |
		[.samples, .weights] | transpose[] | "\([$frames[.[0][]].name] | join(";")) \(.[1])"' | add_up)"
}

test_firefox_holds_every_stack() {
	workload
	same "$(stacks | sed 's/^[^;]*;//' | add_up)" "$(pquery --export firefox --weight samples | jq -r '.threads[] | . as $thread |
		def names: if . == null then [] else ($thread.stackTable.prefix[.] | names) +
			[$thread.stringArray[$thread.funcTable.name[$thread.frameTable.func[$thread.stackTable.frame[.]]]]] end;
		.samples.stack[] | "\(names | join(";")) 1"' | add_up)"
}

test_output_never_replaces_a_recording() {
	workload
	cksum perf.data perf.data.pidx >before
	refuses 1 perf.data pquery --flamegraph -o perf.data
	refuses 1 perf.data.pidx pquery --flamegraph -o perf.data.pidx
	same "$(cat before)" "$(cksum perf.data perf.data.pidx)"
	echo kept >flame.svg
	refuses 1 'no sample matches' pquery --flamegraph --pid 1 -o flame.svg
	same kept "$(cat flame.svg)"
}

test_closed_pipe_ends_quietly() {
	workload
	same 1 "$(exits 141 env --default-signal=PIPE pquery --samples 2>errors | head -n 1 | wc -l)"
	same '' "$(cat errors)"
}

test_terminal_gets_colour_pager_and_short_names() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : first$(printf '_middle%.0s' {1..30})_last
		elf id=app : $PWD/app
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10410
	EOF
	pidx build -q
	on_screen() { script -qec "stty rows 20 cols 80; pquery $*" /dev/null | tr -d '\r'; }
	has "$(on_screen | cat -v)" '\^\[\['
	lacks "$(NO_COLOR=1 on_screen | cat -v)" '\^\['
	has "$(NO_COLOR=1 on_screen)" ' first_mid.*dle_last$'
	for view in --top-symbols --children '--diff perf.data'; do
		[ "$(NO_COLOR=1 on_screen "$view" | LC_ALL=C.UTF-8 wc -L)" -le 80 ]
	done
	has "$(PAGER='sed s/^/paged:/' on_screen --tree)" '^paged:'
	lacks "$(PAGER='sed s/^/paged:/' on_screen --tree --no-pager)" '^paged:'
}

test_long_names_keep_their_own_part_on_a_terminal() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : java.util.HashMap.merge(java.lang.Object, java.lang.Object, java.util.function.BiFunction)
		symbol at=0x500 size=0x100 : std::map<int, std::basic_string<char, std::char_traits<char>, std::allocator<char> > >::find
		symbol at=0x600 size=0x100 : std::map<int, std::basic_string<char, std::char_traits<char>, std::allocator<char> > >::find
		elf id=app : $PWD/app
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10410
		sample chain=U,0x10510,0x10410
		sample chain=U,0x10610,0x10410
	EOF
	pidx build -q
	on_screen() { NO_COLOR=1 script -qec "stty rows 20 cols 80; pquery --no-pager $*" /dev/null | tr -d '\r'; }
	has "$(on_screen)" '\[\.\] java\.util\.HashMap\.merge\(\.\.\.\)$'
	has "$(on_screen)" '\[\.\] std::map<\.\.\.>::find  \(app:0x[0-9a-f]*600\)$'
	has "$(on_screen --tree)" '%--std::map<int, std::basic_string<\.\.\.> >::find$'
}
