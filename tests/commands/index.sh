# shellcheck shell=bash
# How indexes are made, found and replaced, and how bad input is refused.

test_bad_recordings_leave_the_old_index() {
	local bad
	mkperf example .
	pidx build -q
	cp perf.data.pidx before
	: >empty
	echo 'some text that is long enough to hold a header' >text
	gzip -k perf.data
	head -c 60 perf.data >stub
	mkdir folder
	cp perf.data damaged
	dd if=/dev/zero of=damaged bs=1 seek=4000 count=400 conv=notrunc status=none
	for bad in 'missing:No such file' 'empty:the file is empty' 'text:not a perf recording' 'sprintft:an ELF file' \
		'perf.data.gz:gzip file; unpack' 'stub:cut short within its header' 'folder:without a file' \
		'damaged:no valid record at offset' '/dev/null:not a file'; do
		refuses 1 "^pidx: ${bad%%:*}: .*${bad#*:}" pidx build "${bad%%:*}" -o perf.data.pidx
	done
	refuses 1 'text: not a perf recording' pquery -i text
	refuses 1 'missing: No such file' pquery -i missing
	cmp before perf.data.pidx
	same '' "$(find . -name '*pidx-tmp*' -o -name text.pidx)"
}

test_unreadable_recording() {
	mkperf example .
	chmod 0 perf.data
	refuses 1 'perf.data: cannot open it: Permission denied' as_ordinary_user pidx build
}

test_bad_options() {
	mkperf example .
	refuses 2 'no option --frobnicate' pidx build --frobnicate
	refuses 2 'no option -z' pquery -z
	refuses 2 '--symfs needs a value' pidx build --symfs
	refuses 2 "-j: '0' is not a number" pidx build -j 0
	refuses 2 "'frob' is not one of" pidx frob
	refuses 2 'a command is needed' pidx
	refuses 2 "--pid: 'x' is not a number" pquery --pid 1,x
	refuses 2 "--callgraph: 'wide' is not" pquery --callgraph=graph,wide
	refuses 2 "--time: '5,3' is not a window" pquery --time 5,3
	refuses 2 "--ip: 'libc:' is not" pquery --ip libc:
	refuses 2 "--percentage: 'mass' is not one of: relative absolute" pquery --percentage mass
	refuses 2 '--percent-limit' pquery --percent-limit 101
	refuses 2 'two views' pquery --folded --callgraph
	refuses 2 'name a recording with -i' pquery perf.data
	refuses 1 '--symfs nowhere: No such file' pidx build --symfs nowhere
	refuses 1 '--kallsyms: nowhere: No such file' pidx build --kallsyms nowhere
	refuses 1 '--vmlinux: perf.data: not an ELF file' pidx build --vmlinux perf.data
	refuses 1 '--symbol-path: perf.data: not a folder, an ELF file or a whole archive' pidx build --symbol-path perf.data
	[ ! -e perf.data.pidx ]
}

test_output_never_replaces_another_file() {
	mkperf example .
	cp perf.data before
	refuses 1 'perf.data exists and is not an index' pidx build -o perf.data
	refuses 1 'cannot write no/such/folder' pidx build -o no/such/folder
	cmp before perf.data
}

test_index_has_the_permissions_of_the_recording() {
	local mode
	mkperf example .
	for mode in 600 640 444; do
		chmod $mode perf.data
		pidx build -q
		same $mode "$(stat -c %a perf.data.pidx)"
	done
}

test_stale_index_is_built_again() {
	with_app <<<'sample chain=U,0x10610'
	has "$(pquery 2>&1)" '^pidx: indexed 1 samples of 1 process in .*: perf.data.pidx'
	touch perf.data
	lacks "$(pquery 2>&1)" indexed
	with_app <<<'sample chain=U,0x10510'
	touch -d 2001-01-01 perf.data
	same 'leaf 1' "$(rows symbol -i perf.data.pidx)"
	same 'mid 1' "$(rows symbol)"
	rm perf.data
	same 'mid 1' "$(rows symbol)"
}

test_stale_index_with_options_is_not() {
	mkdir 'a root'
	with_app <<<'sample chain=U,0x10610'
	pidx build -q --symfs 'a root'
	with_app <<<'sample chain=U,0x10510'
	refuses 1 "out of date.*run: pidx build perf.data --symfs 'a root'$" pquery
	refuses 1 'whose paths start from where that was done' pquery -i "$PWD/perf.data"
}

test_index_stands_alone() {
	mkperf random perf.data --symfs root --samples 2000
	pidx build -q --symfs root -o kept.pidx
	{ pquery -i kept.pidx -g; pidx info kept.pidx; pidx health kept.pidx; } >before
	has "$(cat before)" '---f[0-9]+$'
	rm -r perf.data root home/cache
	same "$(cat before)" "$(pquery -i kept.pidx -g; pidx info kept.pidx; pidx health kept.pidx)"
}

test_damaged_index_gives_the_answer_or_an_error() {
	local round size refused=0
	mkperf random perf.data --symfs root --samples 3000
	pidx build -q --symfs root
	has "$(pidx verify)" sound
	pquery --folded >right
	size=$(stat -c %s perf.data.pidx)
	RANDOM=1
	for round in $(seq 60); do
		cp perf.data.pidx bad.pidx
		if ((round % 10 == 0)); then
			truncate -s $((RANDOM * size / 32768)) bad.pidx
		else
			printf '\125' | dd of=bad.pidx bs=1 seek=$((RANDOM * size / 32768)) conv=notrunc status=none
		fi
		if may_exit 1 pquery -i bad.pidx --folded >answer 2>message; then
			cmp right answer
		else
			refuses 1 'damaged|not an index' pidx verify bad.pidx
			refused=$((refused + 1))
		fi
	done
	[ $refused -gt 10 ]
}

test_a_crash_within_lmdb_is_a_damaged_index() {
	with_app <<<'sample ip=0x10610'
	pidx build -q
	# LMDB divides by the page size, which both of its meta pages give.
	for page in 0 1; do
		head -c 4 /dev/zero | dd of=perf.data.pidx bs=1 seek=$((page * $(getconf PAGESIZE) + 24 + $(getconf LONG_BIT) / 4)) conv=notrunc status=none
	done
	refuses 1 'the index is damaged' pquery -i perf.data.pidx
}

test_any_other_crash_stays_a_crash() {
	local signal
	with_app <<<'sample ip=0x10610 times=20000'
	pidx build -q
	ulimit -c 0
	mkfifo answer
	for signal in SEGV BUS FPE ABRT; do
		# It has read the index, and waits for room in the pipe.
		"$BUILD/pquery" --samples -j 1 >answer 2>message &
		{
			read -r _
			until [ "$(cut -d ' ' -f 3 /proc/$!/stat)" = S ]; do sleep 0.01; done
			kill -$signal $!
			exits $((128 + $(kill -l $signal))) wait $!
		} <answer
		same '' "$(cat message)"
	done
}

test_full_disk_leaves_the_old_index() {
	mkperf random perf.data --samples 100
	pidx build -q
	cp perf.data.pidx before
	mkperf random perf.data --samples 100000
	refuses 1 'cannot write perf.data.pidx' bash -c 'ulimit -f 400; pidx build -q --no-cache'
	cmp before perf.data.pidx
	same '' "$(find . -name '*pidx-tmp*')"
}

test_leftovers_of_a_killed_build_are_removed() {
	mkperf example .
	touch .perf.data.pidx.pidx-tmp-abc123 .perf.data.pidx.pidx-tmp-living
	flock .perf.data.pidx.pidx-tmp-living pidx build -q
	same ./.perf.data.pidx.pidx-tmp-living "$(find . -name '*pidx-tmp*')"
}

test_progress_bar_only_on_a_terminal_and_only_when_slow() {
	local slow='(sleep 0.5; mkperf random - --pipe --symfs root) | pidx build - --symfs /'
	has "$(script -qec "$slow" /dev/null)" '(resolving|naming|writing) +\[[# ]+\] +[0-9]+%.*pidx: '
	lacks "$(bash -c "$slow" 2>&1)" resolving
	lacks "$(script -qec "$slow -q" /dev/null)" 'resolving|indexed'
}
