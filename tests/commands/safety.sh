# shellcheck shell=bash
# Interrupted builds, other users' files, and input that is made to be too large.

# The leak checker traces the program itself, which only one tracer can.
under_strace() {
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace "$@"
}

# traced INJECTION COMMAND...: strace acts at an exact system call, so nothing depends on timing.
traced() {
	under_strace -o "trace.$BASHPID" -e "trace=${1%%:*}" -e "inject=$1" "${@:2}"
}

# An index of one sample in leaf, and in its place a recording with one in mid.
old_index_and_new_recording() {
	strace -o /dev/null true 2>/dev/null || skip "strace may not trace here"
	with_app <<<'sample chain=U,0x10610'
	pidx build -q --no-cache
	cp perf.data.pidx old
	with_app --zstd 1 <<<'sample chain=U,0x10510'
}

# Lists each call by which a build changes a file, with its number among its kind.
writing_calls() {
	under_strace -o calls -y -e "trace=$1" pidx build -q -j 1
	awk -F '(' '{ number = ++seen[$1] } /pidx-tmp/ { print $1 ":when=" number }' calls
	back_to_the_start
}

back_to_the_start() {
	cp old perf.data.pidx
	rm -rf home/cache
}

litter() {
	find . -name '*pidx-tmp*'
}

WRITES='/^(p?write(v|64)?|ftruncate(64)?|fdatasync|rename(at2?)?)$'

test_killed_at_any_point() {
	local calls call status
	old_index_and_new_recording
	calls=$(writing_calls "${WRITES/ftruncate/flock|unlink(at)?|fchmod|ftruncate}")
	[ "$(wc -l <<<"$calls")" -ge 15 ]
	for call in $calls; do
		status=0
		traced "$call:signal=KILL" pidx build -q -j 1 || status=$?
		same "$call 137" "$call $status"
		cmp old perf.data.pidx
		[ -n "$(litter)" ]
		pidx build -q
		same '' "$(litter)"
		back_to_the_start
	done
}

test_interrupted() {
	local status=0
	old_index_and_new_recording
	traced fdatasync:signal=INT env --default-signal=INT pidx build -q || status=$?
	same 130 $status
	cmp old perf.data.pidx
	same 'mid 1' "$(rows symbol)"
	same '' "$(litter)"
}

test_disk_fills_at_any_point() {
	local call refused=0
	old_index_and_new_recording
	for call in $(writing_calls "$WRITES"); do
		if may_exit 1 traced "$call:error=ENOSPC" pidx build -q -j 1 2>message; then
			same 'mid 1' "$(rows symbol -i perf.data.pidx)" # only the symbol cache was hit
		else
			has "$(cat message)" '^pidx: .*cannot write.*No space left'
			cmp old perf.data.pidx
			refused=$((refused + 1))
		fi
		same '' "$(litter)"
		back_to_the_start
	done
	[ $refused -ge 8 ]
}

test_really_full_disk() {
	mkdir small
	unshare -Urm mount -t tmpfs tmpfs small 2>/dev/null || skip "no file system may be mounted here"
	with_app <<<'sample chain=U,0x10610'
	mkperf random many.data --samples 100000
	refuses 1 'cannot write small/index: No space left' unshare -Urm bash -ec '
		mount -t tmpfs -o size=400k tmpfs small
		pidx build -q -o small/index
		cp small/index old
		trap "cp -a small after" EXIT
		pidx build -q many.data -o small/index'
	cmp old after/index
	same index "$(ls -A after)"
}

# pause_at CALL STATUS COMMAND...: starts it, and returns when it has stopped after that call. Once
# it is resumed, it is to end with that status.
pause_at() {
	exits "$2" traced "$1:signal=STOP" bash -c 'echo $$ >pid && exec "$@"' - "${@:3}" >paused.out 2>paused.err &
	PAUSED=$!
	trap 'kill -KILL "$(cat pid)" 2>/dev/null || true' EXIT
	until grep -qs 'stopped by SIGSTOP' trace.*; do
		kill -0 $PAUSED
		sleep 0.01
	done
}

resume() {
	kill -CONT "$(cat pid)"
	wait "$PAUSED" || fail "$(cat paused.err)"
	trap - EXIT
	rm trace.*
}

test_query_and_second_build_during_a_build() {
	old_index_and_new_recording
	pause_at fdatasync 0 pidx build -q
	same 'leaf 1' "$(rows symbol -i perf.data.pidx)"
	same 'mid 1' "$(rows symbol)"
	resume
	same 'mid 1' "$(rows symbol -i perf.data.pidx)"
	same '' "$(litter)"
}

test_build_during_a_query() {
	old_index_and_new_recording
	pause_at flock 0 pquery -i perf.data.pidx --samples -o answer
	pidx build -q
	resume
	has "$(cat answer)" leaf
}

test_many_builds_at_once() {
	local build builds=()
	mkperf random perf.data --symfs root --samples 20000 --truth truth
	for build in 1 2 3 4 5 6; do
		pidx build -q --symfs root &
		builds+=($!)
	done
	for build in "${builds[@]}"; do wait "$build"; done
	has "$(pidx verify)" sound
	same "$(wc -l <truth)" "$(pidx info --format json | jq .samples)"
	same '' "$(litter)"
}

# A build takes its first lock when it has mapped the recording, and has read none of its records.
test_recording_changes_while_it_is_read() {
	local size
	old_index_and_new_recording
	with_app --pipe <<<'sample chain=U,0x10510 times=1000'
	cp perf.data whole
	for size in 5000 -200; do
		pause_at flock:when=1 1 pidx build -q
		truncate -s $size perf.data
		resume
		has "$(cat paused.err)" '^pidx: .* shrank.* while it was read$'
		cmp old perf.data.pidx
		cp whole perf.data
	done
	truncate -s 30000 perf.data
	pause_at flock:when=1 0 pidx build -q
	tail -c +30001 whole >>perf.data
	resume
	has "$(rows symbol -i perf.data.pidx)" '^mid [1-9][0-9][0-9]$'
	same 'mid 1000' "$(rows symbol)"
	same '' "$(litter)"
}

test_output_replaces_only_an_index() {
	local other
	with_app <<<'sample chain=U,0x10610'
	pidx build -q -o kept
	pidx build -q -o kept
	LC_ALL=C sed 's/meta/mail/g' kept >database # of another program that uses LMDB
	echo notes >notes.pidx
	mkfifo fifo
	mkdir folder
	: >empty
	ln -s empty link
	cp perf.data copy.pidx
	for other in database notes.pidx fifo folder link copy.pidx; do
		refuses 1 "$other exists and is not an index" pidx build -o $other
	done
	refuses 1 'copy.pidx is a recording or an index' pquery -i kept -o copy.pidx
	refuses 1 'kept: not a perf recording, but an index' pidx build kept
	refuses 2 'cannot go to standard output' pidx build -o -
}

test_parts_of_a_recording_are_kept() {
	with_app <<<'sample chain=U,0x10610'
	pidx build -q
	mkdir threads
	cp perf.data threads/data
	echo samples >threads/data.0
	: >threads/data.1
	ln -s threads/data.0 link
	for part in threads/data.0 threads/data.1 link; do
		refuses 1 "$part is a recording" pquery -o $part
		refuses 1 "$part exists and is not an index" pidx build -o $part
	done
	same samples "$(cat threads/data.[01])"
	refuses 1 'data.0: one part of a recording; name its folder' pidx build threads/data.0
	echo old >perf.data.1
	pquery --folded -o perf.data.1
	same 'app;leaf 1' "$(cat perf.data.1)"
}

test_output_through_a_link_is_whole_or_absent() {
	mkperf random perf.data --samples 2000
	pidx build -q
	mkdir kept
	echo old >kept/samples
	ln -s kept/samples link
	refuses 1 'cannot write' bash -c 'ulimit -f 8; pquery --samples -o link'
	same old "$(cat kept/samples)"
	pquery --samples -o link
	same 'kept/samples samples' "$(readlink link) $(ls -A kept)"
	{ echo before; pquery --samples -o /dev/stdout; } >both
	cmp both <(echo before; cat kept/samples)
}

test_output_that_appears_during_a_build_is_kept() {
	old_index_and_new_recording
	pause_at flock:when=1 1 pidx build -q -o late
	cp perf.data late
	resume
	cmp perf.data late
}

test_read_only_folder() {
	mkdir locked other
	with_app <<<'sample chain=U,0x10610'
	cp perf.data locked
	with_app <<<'sample chain=U,0x10510'
	cp perf.data other
	chmod a-w locked other
	has "$(as_ordinary_user pquery -i locked/perf.data 2>&1)" "indexed 1 samples .*: $XDG_CACHE_HOME/pidx/indexes/"
	(cd other && as_ordinary_user pidx build -q)
	same 'app;leaf 1' "$(cd locked && as_ordinary_user pquery --folded 2>&1)"
	same 'app;mid 1' "$(as_ordinary_user pquery -i other/perf.data --folded 2>&1)"
	same '' "$(find locked other -name '*pidx*'; find home/cache -type d -perm /077)"

	XDG_CACHE_HOME=$PWD/other/cache refuses 1 'neither beside it nor to the cache.*other/cache: Permission denied' \
		as_ordinary_user pquery -i locked/perf.data

	# An index beside the recording serves while it is fresh.
	rm -r home/cache
	chmod u+w locked
	pidx build -q locked/perf.data
	chmod u-w locked
	same 'app;leaf 1' "$(as_ordinary_user pquery -i locked/perf.data --folded 2>&1)"
	cat perf.data >locked/perf.data
	same 'app;mid 1' "$(as_ordinary_user pquery -i locked/perf.data --folded)"
	same 'app;mid 1' "$(as_ordinary_user pquery -i locked/perf.data --folded 2>&1)"
}

test_paths_in_a_recording_cannot_hang_it() {
	local before
	mkdir threads
	mkfifo fifo jit-1.dump module.ko threads/data
	ln -s /dev/zero endless
	mkperf script perf.data <<-EOF
		mmap start=0x10000 id=one : $PWD/fifo
		mmap start=0x20000 : $PWD/jit-1.dump
		mmap start=0x30000 : $PWD/endless
		mmap start=0x40000 id=two : $PWD/../${PWD##*/}/made
		mmap kernel pid=0xffffffff start=0x50000 id=three : $PWD/module.ko
		sample pid=1 chain=K,0x50010,U,0x10010,0x20010,0x30010,0x40010 kernel
	EOF
	before=$(ls -AR)
	timeout 60 pidx build -q -o home/index
	same 4 "$(pidx health home/index --format json | grep -oE '(fifo|dump|endless|ko): not a regular file' | sort -u | wc -l)"
	rm home/index
	same "$before" "$(ls -AR)"
	refuses 1 'threads/data: not a regular file' timeout 60 pidx build threads
}

# sample_in FUNCTION: writes perf.data with a sample at the start of a function of ./app.
sample_in() {
	local address
	address=0x$(nm app | awk -v name="$1" '$3 == name { print $1 }')
	mkperf script perf.data --arch "$(uname -m)" <<-EOF
		mmap start=0x10000 length=0x10000 id=$(build_id app) : $PWD/app
		sample ip=$((0x10000 + address))
	EOF
}

test_paths_in_debug_information_cannot_hang_it() {
	compile app inlined.c -O2 -g -gsplit-dwarf
	sample_in work
	rm ./*.dwo
	mkfifo app-inlined.dwo
	timeout 60 pidx build -q
	has "$(rows srcline)" 'inlined.c:'

	# A dwz file that names a dwz file of its own. The function's name is to be looked up there.
	mkfifo fifo
	dwarf_program 0 <<-EOF
		.section .gnu_debugaltlink
		.string "$PWD/shared"
		.byte 1
	EOF
	gcc -shared -nostdlib -Wl,--build-id=0x01 -o shared -x assembler - <<-EOF
		.section .debug_abbrev
		.byte 1, 0x3c, 1, 0, 0, 2, 0x2e, 0, 3, 0xa1, 0x3e, 0, 0, 0
		.section .debug_info
		.long 14; .short 4; .long 0; .byte 8, 1, 2; .long 0; .byte 0
		.section .gnu_debugaltlink
		.string "$PWD/fifo"
		.byte 2
	EOF
	timeout 60 pidx build -q
	has "$(stacks)" ';work;\[unknown\] 1$'
}

# dwarf_program DEPTH: makes ./app and a sample in it. Its function `work` has an inlined call within
# so many blocks, whose name is in a dwz file. Standard input is further assembler text.
dwarf_program() {
	gcc -shared -nostdlib -Wl,--build-id -o app -x assembler - <<-EOF
		.text
		.type work, @function
		work: .fill 16
		.size work, 16
		.section .debug_abbrev
		.byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0
		.byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 0, 0
		.byte 3, 0x0b, 1, 0, 0
		.byte 4, 0x1d, 0, 0x11, 1, 0x12, 0x0b, 0x31, 0xa0, 0x3e, 0, 0, 0
		.section .debug_info
		.long 2f - 1f
		1: .short 4; .long 0; .byte 8
		.byte 1; .quad work; .byte 16
		.byte 2; .quad work; .byte 16
		.fill $1, 1, 3
		.byte 4; .quad work; .byte 16; .long 12
		.fill $1 + 2
		2:
		$(cat)
	EOF
	sample_in work
}

give_away() {
	chown -h 54321 "$@" 2>/dev/null || skip "only root can make another user's file"
}

test_files_of_other_users_are_not_trusted() {
	mkdir -m 1777 public public/tmp
	mkdir public/theirs
	with_app <<-EOF
		symbol at=0x400 size=0x100 : planted
		elf id=lib : $PWD/public/theirs/lib
		mmap start=0x20000 id=lib : $PWD/public/theirs/lib
		mmap start=0x30000 : $PWD/public/jit-10.dump
		sample chain=U,0x20410
		sample chain=U,0x30010
	EOF
	printf 'DTiJ%36s' '' >public/jit-10.dump
	pidx build -q
	has "$(rows symbol)" planted
	lacks "$(pidx health --format json)" 'another user'
	give_away public/theirs public/jit-10.dump
	pidx build -q
	lacks "$(rows symbol)" planted
	has "$(pidx health --format json)" 'theirs/lib: another user owns it'
	pidx build -q --symbol-path public/theirs
	has "$(rows symbol)" planted

	# The inode shows that this is the file that ran.
	mkperf script perf.data <<-EOF
		buildid id=lib : $PWD/public/theirs/lib
		mmap start=0x20000 inode=$(stat -c %i public/theirs/lib) : $PWD/public/theirs/lib
		sample chain=U,0x20410
	EOF
	pidx build -q
	has "$(rows symbol)" planted
}

test_perf_map_of_another_user_is_not_trusted() {
	local map=/tmp/perf-$((2000000000 + $$)).map
	(set -o noclobber && echo '30000 100 jitted' >$map)
	# shellcheck disable=SC2064
	trap "rm $map" EXIT
	mkperf script perf.data --hostname "$(uname -n)" <<-EOF
		mmap pid=${map//[^0-9]/} start=0x30000 : //anon
		sample chain=U,0x30010
	EOF
	same 'jitted 1' "$(rows symbol)"
	give_away $map
	pidx build -q
	same '[unknown] 1' "$(rows symbol)"
	has "$(pidx health --format json)" 'map: another user owns it'
}

test_index_of_another_user_is_not_trusted() {
	mkdir -m 1777 public
	with_app <<<'sample chain=U,0x10610'
	cp perf.data public
	pidx build -q public/perf.data --symfs public
	same '[unknown] 1' "$(rows symbol -i public/perf.data)"
	give_away public/perf.data.pidx
	same 'leaf 1' "$(rows symbol -i public/perf.data)"
	same '[unknown] 1' "$(rows symbol -i public/perf.data.pidx)"
}

test_nothing_is_more_readable_than_the_recording() {
	umask 0
	old_index_and_new_recording
	rm perf.data.pidx
	chmod 600 perf.data
	under_strace -o calls -e trace=openat pidx build -q -j 1
	same 0600 "$(sed -n 's/.*pidx-tmp.*O_CREAT.*, \([0-7]*\)) = .*/\1/p' calls | sort -u)"
	pquery --flamegraph -o graph.svg
	ln -s linked.svg link && pquery --flamegraph -o link
	pidx build -q - -o piped.pidx < <(cat perf.data)
	mkdir -m 700 threads
	install -m 644 perf.data threads/data
	pidx build -q threads
	same '' "$(find home/cache ./*.pidx graph.svg linked.svg -perm /077)"
}

# within MEGABYTES COMMAND...: with so much address space, a small stack, and a cap on the time.
within() {
	(ulimit -v $(($1 << 10)) -s 1024 && timeout 60 "${@:2}")
}

may_limit_addresses() {
	! grep -qa '__[at]san_init' "$(type -P pidx)" || skip "sanitizers do not run under ulimit -v"
}

test_many_threads_within_two_gigabytes() {
	local view
	may_limit_addresses
	mkperf random perf.data --symfs root --samples 600000
	pidx build -q --symfs root -o free.pidx
	# As many arenas as glibc would make on a machine with that many CPUs.
	export MALLOC_ARENA_MAX=512
	within 2048 pidx build -q --symfs root -j 64
	for view in --children --callgraph --tree; do
		within 2048 pquery -j 64 $view >limited
		pquery -i free.pidx $view | cmp - limited
	done
}

# zstd_bomb BLOCKS: a frame in which each block of four bytes gives 128 KB.
zstd_bomb() {
	printf '\x28\xb5\x2f\xfd\x00\x38'
	printf '\x02\x00\x10\x00%.0s' $(seq "$1")
}

test_recording_that_unpacks_without_end() {
	may_limit_addresses
	{
		mkperf script - --pipe </dev/null
		printf '\x51\0\0\0\0\0\x0e\xf0' && zstd_bomb $((0xf000 / 4))
	} >perf.data
	refuses 1 'perf.data: its compressed data grows by more than 8192 times' within 200 pidx build
}

test_archive_that_unpacks_without_end() {
	may_limit_addresses
	with_app <<<'sample chain=U,0x10610'
	truncate -s 7G huge
	{ { tar c huge || true; } | head -c 512 | zstd && zstd_bomb 50000; } >bomb.tar.zst
	refuses 1 'bomb.tar.zst: its compressed data grows by more than 100 times' within 200 pidx build --symbol-path bomb.tar.zst
}

test_sections_that_unpack_without_end() {
	may_limit_addresses
	# Each section claims 1,000 times its size, and none is large alone.
	dwarf_program 0 </dev/null
	{ printf 'ZLIB\0\0\0\0\2\0\0\0' && head -c 32768 /dev/zero; } >part
	objcopy --add-section=.zdebug_part{1..64}=part app
	within 200 pidx build -q
	same 'work 1' "$(rows symbol)"
	has "$(pidx health --format json)" 'app: its compressed data grows by more than 100 times'

	head -c 130M /dev/zero | xz -0 >bomb.xz
	dwarf_program 0 </dev/null
	objcopy --strip-all --add-section .gnu_debugdata=bomb.xz app
	within 500 pidx build -q
	has "$(pidx health --format json)" 'app: its .gnu_debugdata takes more than 128 MB'
}

test_text_without_end() {
	may_limit_addresses
	with_app <<<'sample chain=U,0x10610'
	refuses 1 '/dev/zero: larger than 500 MB' within 2048 pidx build --kallsyms /dev/zero
}

test_names_without_end() {
	local doubling=_Z1f1AFvS_S_E counting=_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE digit
	may_limit_addresses
	for digit in {0..9} {A..Z}; do doubling+=FvS${digit}_S${digit}_E; done
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=16 : $(printf %0200000d 0)
		symbol at=0x410 size=16 : $doubling
		symbol at=0x420 size=16 : $counting
		symbol at=0x430 size=16 : _RNvC3app10CFGBuilder
		elf id=app : $PWD/app
		mmap start=0x10000 id=app : $PWD/app
		sample chain=U,0x10400,0x10411,0x10421,0x10431
	EOF
	within 200 pidx build -q
	has "$(stacks --demangle full)" ";app\[0\]::CFGBuilder;$counting;f;0+ 1$"
	same 65536 "$(rows symbol | awk '{ print length($1) }')"
}

test_deep_entries_on_a_small_stack() {
	may_limit_addresses
	dwarf_program 1990 </dev/null
	within 200 pidx build -q
	has "$(stacks)" ';work;\[unknown\] 1$'
	dwarf_program 50000 </dev/null
	within 200 pidx build -q
	has "$(stacks)" ';work;\[unknown\] 1$'
}

test_deepest_stacks_on_a_small_stack() {
	local view chain
	may_limit_addresses
	chain=$(printf ',0x10510,0x10410%.0s' {1..4000})
	# Each stack leaves the others a frame later, so that the tree branches all the way down.
	awk -v chain="$chain" 'BEGIN { for (i = 1; i < 2000; i++) print "sample chain=U,0x10610" substr(chain, length(chain) - 8 * i + 1) }' >script
	echo "sample chain=U,0x10610$chain" >>script
	with_app <script
	within 2048 pidx build -q
	same 8002 "$(stacks | awk -F ';' '{ print NF }' | sort -n | tail -n 1)"
	for view in --tree '--tree --format json' --callgraph=graph,0 '--callgraph=0 --format json' --children --samples \
		--flamegraph --export={pprof,firefox,speedscope} '--folded --merge-recursive=indirect' '--callers mid'; do
		# shellcheck disable=SC2086
		(ulimit -s 256 && timeout 60 pquery -j 1 $view >answer)
		[ -s answer ]
	done
}

test_too_many_events() {
	local size
	may_limit_addresses
	# A pipe's first record describes its event, and comes again and again.
	mkperf script one --pipe </dev/null
	{ printf '\x40\0\0\0\0\0\x48\0\x01\0\0\0\x40' && head -c 59 /dev/zero; } >attrs
	for size in {1..17}; do cat attrs attrs >"attrs.$size" && mv "attrs.$size" attrs; done
	cat one attrs >perf.data
	refuses 1 'perf.data: it has more than 65535 events' within 200 pidx build
}

test_event_that_comes_after_samples_that_read_it() {
	mkperf script first --pipe <<<'sample ip=1'
	mkperf script second --pipe <<<'event fields=0x10117'
	{ cat first && tail -c +17 second; } >perf.data
	refuses 1 'an event is described after samples' pidx build
}

test_unwind_expression_without_end() {
	local unwinder
	[ "$(uname -m)" = x86_64 ] || skip "the registers are those of x86-64"
	# The CFA is given by DW_OP_skip -3, which jumps to itself.
	gcc -shared -nostdlib -Wl,--build-id -o app -x assembler - <<-EOF
		.type work, @function
		work: .cfi_startproc
		.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
		.fill 16
		.cfi_endproc
	EOF
	mkperf script perf.data <<-EOF
		event fields=0x13107 registers=0x180
		mmap start=0x10000 length=0x10000 id=$(build_id app) : $PWD/app
		sample ip=0x11000 registers=0x7000,0x11000 stack=0x11004,0
	EOF
	for unwinder in rules libunwind; do
		timeout 60 pidx build -q --unwinder $unwinder
		same 'work 1' "$(rows symbol)"
		has "$(findings)" '^bad-frame .* 1$'
	done
}

test_access_control_lists_open_no_index_to_others() {
	mkperf random perf.data
	chmod 640 perf.data
	setfacl -d -m u:nobody:r . 2>/dev/null || skip 'this file system has no access control lists'
	pidx build -q 2>/dev/null
	lacks "$(getfacl perf.data.pidx)" nobody
	same 640 "$(stat -c %a perf.data.pidx)"
	setfacl -m g::-,u:nobody:r perf.data
	pidx build -q 2>/dev/null
	same 600 "$(stat -c %a perf.data.pidx)"
}
