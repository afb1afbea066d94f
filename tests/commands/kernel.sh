# shellcheck shell=bash
# Names in the kernel and its modules.

kernel_recording() {
	mkperf script perf.data <<-EOF
		${1-}
		mmap kernel old pid=-1 start=0xffffffff83000000 length=0x3456 offset=0xffffffff83000000 : [kernel.kallsyms]_text
		mmap kernel old start=0xffffffffc0001000 length=0x2000 : /lib/modules/6.1.0/kernel/snd-pcm.ko.xz
		sample kernel pid=1 chain=K,0xffffffff83000610 times=2
		sample kernel chain=K,0xffffffffc0001110
	EOF
}

# listing KERNEL_PREFIX MODULE_PREFIX [END]
listing() {
	printf '%b\n' "${1}0000 T _text" "${1}0600 t alias" "${1}0600 T schedule" "${1}0700 T after" "${1}${3-3456} T _etext" \
		"${2}100 t pcm_write\t[snd_pcm]" "${2}000 t pcm_open\t[snd_pcm]"
}

names_with() {
	mkdir -p root
	pidx build -q --symfs root "$@" 2>warnings
	rows dso,symbol
}

NAMED=$'[kernel.kallsyms] schedule 2\n[snd_pcm] pcm_write 1'
MOVED=$'[kernel.kallsyms] schedule 2\n[snd_pcm] [unknown] 1'
UNNAMED=$'[kernel.kallsyms] [unknown] 2\n[snd_pcm] [unknown] 1'

test_kallsyms_with_modules() {
	kernel_recording
	listing ffffffff8300 ffffffffc0001 >kallsyms
	same "$NAMED" "$(names_with --kallsyms kallsyms)"
	has "$(pquery)" '\[k\] schedule'
	install -D kallsyms root/proc/kallsyms
	same "$NAMED" "$(names_with)"
}

test_kaslr_moves_the_kernel_and_loses_the_modules() {
	kernel_recording
	listing ffffffff9a20 ffffffffc0777 >kallsyms
	same "$MOVED" "$(names_with --kallsyms kallsyms)"
	has "$(pidx health)" 'it has this module at another address'
}

test_zeroes_and_other_kernels_give_the_reason() {
	kernel_recording
	listing ffffffff8300 ffffffffc0001 | sed 's/^[0-9a-f]*/0000000000000000/' >kallsyms
	same "$UNNAMED" "$(names_with --kallsyms kallsyms)"
	has "$(cat warnings)" 'kallsyms is not used: its addresses are all zero'
	listing ffffffff8300 ffffffffc0001 9000 >kallsyms
	same "$UNNAMED" "$(names_with --kallsyms kallsyms)"
	has "$(cat warnings)" 'kallsyms is not used: from another kernel'
}

test_running_kernel_names_no_other() {
	kernel_recording 'buildid kernel id=elsewhere : [kernel.kallsyms]'
	pidx build -q
	same "$UNNAMED" "$(rows dso,symbol)"
}

test_kallsyms_as_people_save_it() {
	kernel_recording
	{ printf '\357\273\277# from the board\n\n'; listing FFFFFFFF8300 FFFFFFFFC0001 | sed 's/$/ \r/'; } >'my kallsyms'
	same "$NAMED" "$(names_with --kallsyms 'my kallsyms')"
	same "$NAMED" "$(names_with --kallsyms <(cat 'my kallsyms'))"
	refuses 1 'not UTF-8 text' pidx build --kallsyms <(gzip <'my kallsyms')
	refuses 1 'not UTF-8 text' pidx build --map-adjust @<(iconv -t UTF-16 <<<'app@0x1000,16')
	echo 'ffffffff8300zzzz T bad' >>'my kallsyms'
	refuses 1 'my kallsyms: line 10: expected ADDRESS' pidx build --kallsyms 'my kallsyms'
}

test_kallsyms_from_an_archive() {
	local id=00112233445566778899aabbccddeeff00112233
	kernel_recording "buildid kernel id=$id : [kernel.kallsyms]"
	mkdir -p "[kernel.kallsyms]/$id"
	listing ffffffff8300 ffffffffc0001 >"[kernel.kallsyms]/$id/kallsyms"
	tar -czf archive.tgz --no-wildcards '[kernel.kallsyms]'
	same "$NAMED" "$(names_with --symbol-path archive.tgz)"
	same '' "$(findings)"
}

test_vmlinux() {
	kernel_recording "symbol at=0xffffffff81000000 label : _text
		symbol at=0xffffffff81000600 size=0x100 : schedule
		elf id=kernel base=0xffffffff81000000 : vmlinux
		symbol at=0xffffffff81000600 size=0x100 : wrong
		elf id=other base=0xffffffff81000000 : other
		buildid kernel id=kernel : [kernel.kallsyms]"
	same "$MOVED" "$(names_with --vmlinux vmlinux)"
	same 'schedule 2' "$(rows symbol --ip '[kernel.kallsyms]:0xffffffff81000610')"
	same "$MOVED" "$(names_with --symbol-path vmlinux)"
	same "$UNNAMED" "$(names_with --vmlinux other)"
	has "$(cat warnings)" '--vmlinux other is not used'
	listing ffffffff8300 ffffffffc0001 >kallsyms
	same "$NAMED" "$(names_with --vmlinux vmlinux --kallsyms kallsyms)"
	same 'schedule 2' "$(rows symbol --ip '[kernel.kallsyms]:0xffffffff81000610')"
}

test_vmlinux_of_another_size() {
	kernel_recording "$(for size in 3456 3556; do
		echo "symbol at=0xffffffff81000000 label : _text
			symbol at=0xffffffff81000600 size=0x100 : schedule
			symbol at=0xffffffff8100$size label : _etext
			elf id=$size base=0xffffffff81000000 : vmlinux-$size"
	done)"
	same "$MOVED" "$(names_with --vmlinux vmlinux-3456)"
	same "$UNNAMED" "$(names_with --vmlinux vmlinux-3556)"
	has "$(cat warnings)" 'vmlinux-3556 is not used'
}

test_module_file() {
	local offset
	gcc -O0 -c "$TESTS/programs/chain.c" -o chain.o
	mkdir -p root/lib/modules
	ld -r --build-id chain.o -o root/lib/modules/chain.ko
	offset=0x$(nm chain.o | awk '$3 == "mid" { print $1 }')
	mkperf script perf.data --arch "$(uname -m)" <<-EOF
		buildid kernel id=$(build_id root/lib/modules/chain.ko) : /lib/modules/chain.ko
		mmap kernel old start=0xffffffffc0001000 : /lib/modules/chain.ko
		sample kernel chain=K,$(printf %#x $((0xffffffffc0001000 + offset)))
	EOF
	same '[chain] mid 1' "$(names_with)"
}

test_the_cache_follows_the_list_and_the_recording() {
	kernel_recording
	listing ffffffff8300 ffffffffc0001 >kallsyms
	same "$NAMED" "$(names_with --kallsyms kallsyms)"
	has "$(pidx cache list)" 'kernel\.kallsyms'
	same "$NAMED" "$(names_with --kallsyms kallsyms)"
	listing ffffffff8300 ffffffffc0001 | sed 's/schedule/SCHEDULE/' >other
	touch -r kallsyms other
	sleep 0.02
	cp -p other kallsyms
	has "$(names_with --kallsyms kallsyms)" SCHEDULE
	mkperf script perf.data <<-EOF
		mmap kernel old pid=-1 start=0xffffffff83000000 length=0x3000 offset=0xffffffff83000000 : [kernel.kallsyms]_text
		sample kernel pid=1 chain=K,0xffffffff83000610
	EOF
	same '[kernel.kallsyms] [unknown] 1' "$(names_with --kallsyms kallsyms)"
}
