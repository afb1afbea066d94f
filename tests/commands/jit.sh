# shellcheck shell=bash
# Code in anonymous memory: perf maps, jitdump files and map adjustments.

jit_recording() {
	mkperf script perf.data <<-EOF
		mmap pid=4000001 start=0x70000 length=0x10000 : //anon
		sample chain=U,0x70010 times=3
		sample chain=U,0x70110 times=2
		sample chain=U,0x70900
	EOF
}

test_perf_map_moved_and_with_an_address_used_twice() {
	jit_recording
	mkdir -p 'saved maps' root/tmp
	printf '70000 100 old one\n70100 100 LazyCompile:*b file.js:1\n70000 80 new one\n' >'saved maps/perf-4000001.map'
	pidx build -q --symbol-path 'saved maps'
	same '[JIT] tid 4000001 old one | new one 3
[JIT] tid 4000001 LazyCompile:*b file.js:1 2
[JIT] tid 4000001 [unknown] 1' "$(rows dso,symbol)"
	has "$(findings)" '^in-doubt \[JIT\] tid 4000001 3$'
	rows symbol >clean
	printf '# saved\r\n70000 100 old one\r\n\r\n0x70100  0X100\tLazyCompile:*b file.js:1\r\n70000 8A new one' >root/tmp/perf-4000001.map
	pidx build -q --symfs root
	same "$(cat clean)" "$(rows symbol)"
	printf '\r\noops\r\n' >>root/tmp/perf-4000001.map
	has "$(pidx build --symfs root 2>&1)" 'perf-4000001.map: line 6: expected START SIZE NAME'
	same "$(cat clean)" "$(rows symbol)"
}

# with_map LINE...: builds from the script on standard input, and this map of process 10.
with_map() {
	mkdir -p maps
	printf '%s\n' "$@" >maps/perf-10.map
	mkperf script perf.data
	pidx build -q --symbol-path maps
}

test_samples_date_the_entries_of_a_map() {
	with_map '70000 100 early' '71000 100 between' '70000 80 late' '72000 100 last' <<-EOF
		mmap t=1 pid=10 start=0x70000 length=0x10000 : //anon
		sample t=100 chain=U,0x70010 times=7
		sample t=200 chain=U,0x700f0 times=2
		sample t=300 chain=U,0x70010 times=5
		sample t=400 chain=U,0x72010 times=3
		sample t=500 chain=U,0x71010,0x70020
		sample t=600 chain=U,0x70010 times=4
	EOF
	same $'early 9\nearly | late 5\nlate 4\nlast 3\nbetween 1' "$(rows symbol)"
	has "$(stacks)" ';late;between 1$'
	has "$(findings)" '^in-doubt \[JIT\] tid 10 5$'
}

test_a_map_out_of_order_dates_nothing() {
	with_map '70000 100 one' '70000 80 other' '72000 100 last' <<-EOF
		mmap t=1 pid=10 start=0x70000 length=0x10000 : //anon
		sample t=100 chain=U,0x72010
		sample t=200 chain=U,0x70010 times=3
		sample t=300 chain=U,0x700f0 times=2
	EOF
	same $'one | other 3\none 2\nlast 1' "$(rows symbol)"
}

test_a_forked_child_has_its_own_map_and_its_parents_code() {
	mkdir maps
	echo '70100 100 of_the_child' >maps/perf-11.map
	with_map '70000 100 inherited' '70100 100 of_the_parent' <<-EOF
		mmap t=1 pid=10 start=0x70000 length=0x10000 : //anon
		fork t=2 pid=11 parent=10
		sample t=10 pid=11 chain=U,0x70110 times=4
		sample t=20 pid=11 chain=U,0x70010 times=3
		sample t=30 pid=10 chain=U,0x70110 times=2
	EOF
	same $'11 of_the_child 4\n11 inherited 3\n10 of_the_parent 2' "$(rows pid,symbol)"
}

test_a_map_names_code_in_a_file_and_code_that_was_moved() {
	with_map '70000 100 in_a_file' '90000 100 moved' <<-EOF
		mmap t=1 pid=10 start=0x70000 offset=0x3000 : /cache/code.bin
		sample t=10 chain=U,0x70010,0x90020 times=3
		sample t=20 chain=U,0x90010 times=2
		sample t=30 chain=U,0x90200
	EOF
	same $'code.bin in_a_file 3\n[JIT] tid 10 moved 2\n[unknown] [unknown] 1' "$(rows dso,symbol)"
	has "$(stacks)" ';moved;in_a_file 3$'
}

test_a_map_with_the_pid_of_a_namespace() {
	mkdir -p root/tmp
	mkperf script perf.data <<-EOF
		mmap pid=500 start=0x7f0000070000 length=0x10000 : //anon
		sample chain=U,0x7f0000070010 times=3
		mmap pid=600 start=0x70000 length=0x10000 : //anon
		sample chain=U,0x70010 times=2
	EOF
	echo '7f0000070000 100 placed_at_random' >root/tmp/perf-1.map
	echo '70000 100 placed_anywhere' >root/tmp/perf-2.map
	echo '7f0000990000 100 of_another_run' >root/tmp/perf-3.map
	pidx build -q --symfs root
	same $'500 placed_at_random 3\n600 [unknown] 2' "$(rows pid,symbol)"
	pidx build -q --symbol-path root/tmp/perf-2.map
	same $'500 [unknown] 3\n600 placed_anywhere 2' "$(rows pid,symbol)"
	echo '7f0000070000 100 rival' >root/tmp/perf-4.map
	pidx build -q --symfs root
	same $'500 [unknown] 3\n600 [unknown] 2' "$(rows pid,symbol)"
}

test_the_map_in_tmp_must_be_of_this_host_and_run() {
	local pid=$((5000000 + $$)) script
	# shellcheck disable=SC2064
	trap "rm -f /tmp/perf-$pid.map" EXIT
	script="exec t=1000 pid=$pid : app
		mmap t=2000 start=0x70000 : //anon
		sample t=3000 chain=U,0x70010
		exit t=4000"
	echo '70000 100 compiled' >/tmp/perf-$pid.map
	mkperf script perf.data --hostname elsewhere <<<"$script"
	same '[unknown] 1' "$(rows symbol)"
	has "$(pidx health)" 'from another machine; if this is its map, give it with --symbol-path'
	pidx build -q --symbol-path /tmp/perf-$pid.map
	same 'compiled 1' "$(rows symbol)"

	rm perf.data perf.data.pidx
	mkperf script perf.data --hostname "$(uname -n)" <<<"$script"
	touch /tmp/perf-$pid.map
	same 'compiled 1' "$(rows symbol)"
	touch -d 2001-01-01 /tmp/perf-$pid.map
	pidx build -q
	has "$(pidx health)" 'of another run: it was last written before the process began'
	same '[unknown] 1' "$(rows symbol)"
	touch -d tomorrow /tmp/perf-$pid.map
	pidx build -q
	has "$(pidx health)" 'of another run: it was written after the process ended'
}

test_node_in_a_live_container() {
	local pid
	may_record
	unshare -rmpf true || skip "no namespaces can be made here"
	unshare -rmpf --kill-child sh -c 'mount -t tmpfs none /tmp && cd /tmp && exec node --no-turbo-inlining --perf-basic-prof -e "
		function hotLoop() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i); return sum; }
		for (;;) hotLoop();"' &
	# shellcheck disable=SC2064
	trap "kill -9 $!" EXIT
	until pid=$(may_exit 1 pgrep -P $!) && grep -qs hotLoop "/proc/$pid/root/tmp/perf-1.map"; do sleep 0.05; done
	record -p "$pid" -- sleep 0.5
	mostly 30 hotLoop "$(rows symbol)"
	has "$(pidx health)" "from /proc/$pid/root/tmp/perf-1.map"
}

# Little-endian integers: bytes SIZE VALUE...
bytes() {
	local value i
	for value in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do printf '%b' "\\x$(printf %02x $((value >> 8 * i & 255)))"; done
	done
}

# code_load TIME ADDRESS NUMBER NAME
code_load() {
	bytes 4 0 $((57 + ${#4})) && bytes 8 "$1" 0 "$2" "$2" 0x100 "$3" && printf '%s\0' "$4"
}

jitdump_recording() {
	mkdir -p dumps
	{
		bytes 4 0x4A695444 1 40 62 0 7 && bytes 8 0 0
		code_load 100 0x70000 1 first
		code_load 100 0x71000 2 steady
		code_load 300 0x70000 3 second
		bytes 4 1 64 && bytes 8 500 0 0x70800 0x70000 0x70800 0x100 3
	} >dumps/jit-7.dump
	mkperf script perf.data <<-EOF
		event $1 : cpu-clock
		mmap t=10 pid=7 start=0x1000 : /gone/jit-7.dump
		mmap t=20 start=0x70000 length=0x10000 : //anon
		sample t=200 chain=U,0x70010 times=5
		mmap t=350 start=0x60000 length=0x30000 : //anon
		sample t=400 chain=U,0x70010 times=4
		sample t=600 chain=U,0x70810 times=3
		sample t=700 chain=U,0x71010 times=2
		sample t=800 chain=U,0x70010
	EOF
	pidx build -q --symbol-path dumps
}

test_jitdump_names_by_time() {
	jitdump_recording clockid=1
	same $'second 7\nfirst 5\nsteady 2\n[unknown] 1' "$(rows symbol)"
}

test_jitdump_on_another_clock_names_only_what_is_certain() {
	jitdump_recording ''
	same $'[unknown] 10\nsecond 3\nsteady 2' "$(rows symbol)"
	has "$(pidx health)" 'recorded without .-k mono.'
}

test_node_with_a_perf_map() {
	local pid
	record -g -- node --perf-basic-prof "$TESTS/programs/hot.js"
	pid=$(rows pid | awk 'NR == 1 { print $1 }')
	mostly 50 'hotLoop' "$(rows symbol)"
	mkdir empty
	pidx build -q --symfs empty
	rm "/tmp/perf-$pid.map"
	lacks "$(rows symbol)" hotLoop
}

test_node_with_a_jitdump() {
	record -k mono -g -- node --perf-prof "$TESTS/programs/hot.js"
	mostly 50 '^\[JIT\] tid [0-9]+ .*hotLoop' "$(rows dso,symbol)"
}

test_private_loader() {
	local first second pid
	compile first.so plugin.c -shared -DNAME=first_spin
	compile 'second one.so' plugin.c -shared -DNAME=second_spin
	compile loader loader.c
	first=0x$(nm first.so | awk '$3 == "first_spin" { print $1 }')
	second=0x$(nm 'second one.so' | awk '$3 == "second_spin" { print $1 }')
	record -g -- ./loader first.so "$first" 'second one.so' "$second"
	mostly 90 '^\[JIT\] tid [0-9]+ \[unknown\]' "$(rows dso,symbol)"
	pid=$(pidx health | sed -n 's/.*--map-adjust OBJECT@0x70000000,0x30000,OFFSET,//p')
	[ -n "$pid" ]

	pidx build -q --map-adjust "first.so@0x70000000,0x10000,0,$pid" --map-adjustment 'second one.so@0x70011000,0x1000,0x1000'
	mostly 90 '^(first.so first_spin|second one.so second_spin) ' "$(rows dso,symbol)"
	mostly 15 'main;call;second_spin ' "$(stacks)"
	same 2 "$(rows pid,symbol | grep -c first_spin)"
	stacks >typed
	printf '\357\273\277# plugins\r\n\r\n first.so @ 0X70000000, 65536, 0, %s \r\nsecond one.so@0x70011000,0x1000,0x1000 # text\r\n' "$pid" >'the specs'
	pidx build -q --map-adjust '@the specs'
	same "$(cat typed)" "$(stacks)"
}

test_adjustments_split_and_span_mappings() {
	with_app <<-EOF
		mmap start=0x70000 length=0x500 : //anon
		mmap start=0x70500 length=0x100 : //anon
		fork pid=20 parent=10
		sample pid=10 chain=U,0x70510,0x70420,0x10420 times=4
		sample chain=U,0x70610 times=3
		sample chain=U,0x10610,0x10520,0x10420 times=2
		sample pid=20 chain=U,0x10510
	EOF
	pidx build -q --map-adjust "$PWD/app@0x70400,0x1000,0x400" --map-adjust app@0x10500,0x100,0x600,20
	same 'app;[unknown] 3
app;leaf 1
app;main;main;mid 4
app;main;mid;leaf 2' "$(stacks)"
	same $'mid 4\n[unknown] 3\nleaf 3' "$(rows symbol)"
}

test_relocatable_object() {
	local text mid
	gcc -O0 -c "$TESTS/programs/chain.c" -o chain.o
	text=0x$(objdump -h chain.o | awk '$2 == ".text" { print $6 }')
	mid=0x$(nm chain.o | awk '$3 == "mid" { print $1 }')
	printf 'mmap start=0x70000 : //anon\nsample chain=U,%d\n' $((0x70000 + mid)) | mkperf script perf.data --arch "$(uname -m)"
	pidx build -q --map-adjust "chain.o@0x70000,0x1000,$text"
	same 'chain.o mid 1' "$(rows dso,symbol)"
}

test_bad_adjustments() {
	jit_recording
	refuses 2 'expected OBJECT@START' pidx build --map-adjust nothing
	refuses 2 "LENGTH 'ff' is not a number" pidx build --map-adjust a@1,ff
	refuses 2 'LENGTH is missing' pidx build --map-adjust a@1
	refuses 2 'past the end' pidx build --map-adjust a@0xffffffffffffff00,0x200
	refuses 2 'b@150,10,0,7 overlaps a@100,100' pidx build --map-adjust a@100,100 --map-adjust b@150,10,0,7
	printf 'a@1,1\n\n# note\nb@2\n' >specs
	refuses 2 'specs: line 4: LENGTH' pidx build --map-adjust @specs
	refuses 1 'nowhere: No such file' pidx build --map-adjust @nowhere
	has "$(pidx build --map-adjust a@100,100,0,1 --map-adjust b@100,100,0,2 2>&1)" 'warning: --map-adjust b@100,100,0,2 met no mapping'
	has "$(pidx build --map-adjust typo.so@0x70000,0x100 2>&1)" 'warning: --map-adjust: typo.so is missing'
}

test_maps_of_one_name_must_agree() {
	mkdir -p maps/one maps/two root
	mkperf script perf.data <<-EOF
		exec pid=10 : app
		mmap start=0x10000 length=0x1000 : //anon
		sample chain=U,0x10410
	EOF
	echo '10400 100 compiled' | tee maps/one/perf-10.map >maps/two/perf-10.map
	pidx build -q --symfs root --symbol-path maps
	same 'compiled 1' "$(rows symbol)"
	echo '10400 100 other' >maps/two/perf-10.map
	pidx build -q --symfs root --symbol-path maps
	same '[unknown] 1' "$(rows symbol)"
	has "$(pidx health)" 'perf-10.map differ'
}

test_a_map_shows_that_jit_code_has_no_frame_yet() {
	with_map '70000 100 callee' '70100 100 caller' <<-EOF
		event fields=0x13107 registers=0x1c0
		mmap t=1 pid=10 start=0x70000 length=0x10000 : //anon
		sample t=10 ip=0x70000 registers=0,0x7000,0x70000 stack=0x70120,0 times=2
		sample t=20 ip=0x70040 registers=0,0x7000,0x70040 stack=0x70120,0
	EOF
	same $':10;callee 1\n:10;caller;callee 2' "$(stacks)"
}
