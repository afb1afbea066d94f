# shellcheck shell=bash
# Stacks from registers and stack bytes.

WHOLE='^app;_start;.*;main;mid;leaf[ ;]'
OPTIMISED=(-O2 -fomit-frame-pointer)

record_dwarf() {
	record -F 2000 --call-graph dwarf -- "$@"
}

# Samples from before a program's main may be cut for reasons of their own.
few_are_cut() {
	local cut
	cut=$(findings | awk '$1 ~ /^(stack-copy|no-unwind-info|bad-frame|out-of-reach|jit-frame)$/ { n += $NF } END { print n + 0 }')
	[ $((cut * 10)) -le "$(pidx info --format json | jq .samples)" ] || fail "$(findings)"
}

# both_give PERCENT PATTERN: by each unwinder.
both_give() {
	local unwinder
	for unwinder in libunwind rules; do
		echo "by $unwinder"
		pidx build -q --unwinder $unwinder "${@:3}"
		mostly "$1" "$2" "$(stacks --no-inline)"
	done
}

test_kinds_of_unwind_information() {
	local flags
	for flags in '' -fuse-ld=gold -fuse-ld=lld '-fuse-ld=mold -no-pie' '-static -Wl,--no-eh-frame-hdr' '-g -fno-asynchronous-unwind-tables' \
		'-g -gz -fno-asynchronous-unwind-tables'; do
		echo "with $flags"
		# shellcheck disable=SC2086
		compile app chain.c "${OPTIMISED[@]}" $flags
		record_dwarf ./app 1500
		both_give 85 "$WHOLE"
	done
}

test_frame_pointers_without_unwind_information() {
	compile app chain.c -fno-asynchronous-unwind-tables
	record_dwarf ./app
	both_give 85 "$WHOLE"
}

test_debug_frame_in_a_split_file() {
	compile app chain.c "${OPTIMISED[@]}" -g -fno-asynchronous-unwind-tables
	objcopy --only-keep-debug --compress-debug-sections app app.debug
	strip app
	objcopy --add-gnu-debuglink=app.debug app
	record_dwarf ./app 1500
	both_give 85 "$WHOLE"
}

test_awkward_stacks() {
	compile app awkward.c "${OPTIMISED[@]}" -pthread
	record -F 2000 --call-graph dwarf,16384 -- ./app signal realigned clocks thread
	both_give 2 '^app;_start;.*;main;raising;.*;handler;leaf '
	both_give 2 '^app;_start;.*;main;realigned;leaf '
	both_give 2 ';last_call;never_returns;leaf '
	both_give 95 '^app;(_start|[_a-zGI]*clone3?|\[libc.so.6\]);'
	mostly 99 ';main;clocks[ ;]' "$(stacks --no-inline | grep -E 'clock_gettime|getppid')"
	! pquery --sort dso | grep -q kernel || has "$(stacks --no-inline)" ';main;clocks;[_A-Za-z]*getppid;[^ ]*syscall'
}

test_the_two_unwinders_agree() {
	local unwinder differing
	compile app awkward.c "${OPTIMISED[@]}" -pthread
	record -F 2000 --call-graph dwarf,16384 -- sh -c \
		"./app signal realigned clocks deep thread; ls -lR /usr/include | sort >/dev/null; node $TESTS/programs/hot.js"
	for unwinder in rules libunwind; do
		pidx build -q --unwinder $unwinder --no-lines
		pquery --sort pid -g folded,0,address,count | grep -E '^[0-9]' | sort >$unwinder
	done
	pidx build -q -j 1 -o one.pidx
	pidx build -q -j 4 -o four.pidx
	same "$(stacks -i one.pidx)" "$(stacks -i four.pidx)"
	differing=$(comm -23 rules libunwind | awk '{ n += $1 } END { print n + 0 }')
	comm -3 rules libunwind | tail -n 6
	[ $((differing * 100)) -le "$(pidx info --format json | jq .samples)" ]
}

test_a_restored_rule_does_not_reach_back_over_an_epilogue() {
	[ "$(uname -m)" = x86_64 ] || skip "the program is for x86-64"
	compile app epilogue.S
	record_dwarf ./app
	both_give 90 '^app;_start;.*;main;spin[ ;]' -j 1
}

test_frame_pointers_lead_through_jit_code() {
	record -F 1000 --call-graph dwarf,32768 -- node --perf-prof "$TESTS/programs/hot.js"
	mostly 95 ';node::Start[^;]*;.*hotLoop' "$(stacks --no-inline | grep hotLoop)"
}

test_a_frame_larger_than_the_copy() {
	compile app awkward.c "${OPTIMISED[@]}" -pthread
	record_dwarf ./app huge
	both_give 85 '^app;huge;leaf[ ;]'
	mostly 85 '^stack-copy ' "$(findings | grep -vE '^un')"
	has "$(pidx health)" 'remedy: record with --call-graph dwarf,32768$'
	record -F 2000 --call-graph dwarf,65528 -- ./app huge
	both_give 85 '^app;_start;.*;main;huge;leaf[ ;]'
}

test_no_larger_copy_is_advised_where_none_can_help() {
	compile app awkward.c "${OPTIMISED[@]}" -pthread -fno-stack-clash-protection
	record -F 2000 --call-graph dwarf,65528 -- ./app untouched
	both_give 85 '^app;untouched;leaf[ ;]'
	has "$(pidx health)" 'remedy: a larger copy would stop there too'
	record -F 2000 --call-graph dwarf,16384 -- ./app other_stack
	both_give 85 '^app;[^;]*;[^;]*;handler;leaf[ ;]'
	mostly 85 '^out-of-reach ' "$(findings | grep -vE '^un')"
}

test_a_fiber_is_whole_at_its_first_function() {
	compile app awkward.c "${OPTIMISED[@]}" -pthread
	record_dwarf ./app fiber
	both_give 85 '^app;[^;]*;fiber;leaf[ ;]'
	few_are_cut
}

test_the_cap_on_recorded_chains() {
	[ "$(cat /proc/sys/kernel/perf_event_max_stack)" = 127 ] || skip "the cap is not the usual one"
	compile app awkward.c -pthread
	record -g -- ./app deep
	mostly 85 '^app;(deep;)+leaf[ ;]' "$(stacks)"
	has "$(findings)" '^depth-limit  [0-9]{2,}$'
}

test_a_missing_binary_ends_the_stack() {
	compile app chain.c "${OPTIMISED[@]}"
	record_dwarf ./app 1500
	rm app
	both_give 85 '^app;\[app\] '
	has "$(pidx build 2>&1)" 'stacks are cut in code whose file was not found'
}

test_a_32_bit_process() {
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86-64 kernel"
	cat >bare.c <<-EOF
		static volatile int sink;
		__attribute__((noinline)) void leaf(void) { for (int i = 0; i < 200000000; i++) sink++; }
		__attribute__((noinline)) void mid(void) { leaf(); sink++; }
		void _start(void) { mid(); __asm__ volatile("int \$0x80" : : "a"(1), "b"(0)); }
	EOF
	gcc -m32 -O2 -nostdlib -static bare.c -o app
	./app || skip "this kernel runs no 32-bit programs"
	record_dwarf ./app
	mostly 85 '^app;_start;mid;leaf[ ;]' "$(stacks)"
	refuses 1 'libunwind unwinds only .* there are i386 stacks' pidx build --unwinder libunwind
}

test_adjusted_code_is_unwound_and_has_lines() {
	local first text
	compile first.so plugin.c "${OPTIMISED[@]}" -g -shared -DNAME=first_spin
	gcc -c "${OPTIMISED[@]}" -g -DNAME=second_spin "$TESTS/programs/plugin.c" -o second.o
	compile app loader.c "${OPTIMISED[@]}"
	first=0x$(nm first.so | awk '$3 == "first_spin" { print $1 }')
	text=0x$(objdump -h second.o | awk '$2 == ".text" { print $6 }')
	record_dwarf ./app first.so "$first" second.o "$text"
	both_give 80 '^app;_start;.*;main;(call;)?(first|second)_spin ' --map-adjust first.so@0x70000000,0x10000 --map-adjust second.o@0x70010000,0x10000
	mostly 10 '^second_spin plugin.c:10 ' "$(rows symbol,srcline)"
	mostly 10 '^first_spin plugin.c:10 ' "$(rows symbol,srcline)"
}

# same_as_backtrace ARCH 'QEMU OPTIONS' FLAG...
same_as_backtrace() {
	mkdir -p root
	"$1-linux-gnu-gcc" -D_GNU_SOURCE -O2 -static -fasynchronous-unwind-tables "$TESTS/programs/sampler.c" -o root/sampler "${@:3}"
	# shellcheck disable=SC2086
	(cd root && "qemu-$1" $2 sampler) >samples
	mkperf script perf.data --arch "$1" <samples
	agrees_with_backtrace 0
	echo 'from the code alone'
	"$1-linux-gnu-objcopy" --rename-section .eh_frame=.unused root/sampler
	agrees_with_backtrace 15
}

# agrees_with_backtrace MOST_CUT
agrees_with_backtrace() {
	pidx build -q --symfs root
	chains() { pquery -e "$1" --sort tid -g folded,0,address,count | sed -n 's/^1 //p'; }
	# Where code has no CFI backtrace() stops, and pidx goes on to the root.
	# The code alone does not always tell, so a few stacks may be cut. None may be wrong.
	same '300 0' "$(paste -d ' ' <(chains backtrace) <(chains unwound) |
		awk -v spare="$1" 'index($1, $2 ";") == 1 && spare-- > 0 { next }
			$1 != $2 && !(index($2, $1 ";") == 1 && $2 ~ /;main\+[^;]*;__libc_start[^;]*;__libc_start[^;]*;_start\+[^;]*$/) { wrong++; print >"/dev/stderr" }
			END { print NR, wrong + 0 }')"
	mostly 50 ';_start;.*;main;recurse' "$(stacks -e backtrace)"
}

test_riscv64_against_backtrace() {
	same_as_backtrace riscv64 ''
}

test_pointer_authentication_against_backtrace() {
	same_as_backtrace aarch64 '-cpu max,pauth-impdef=on' -mbranch-protection=standard
	# A return address in the program, with a signature above it.
	has "$(grep -m 20 stack= samples)" ',0x[0-9a-f]{1,2}0000004[0-9a-f]{5},'
}

test_an_unknown_architecture_gets_its_flat_profile() {
	mkperf script perf.data --arch sparc64 <<-EOF
		event fields=0x13007 registers=7 : cycles
		symbol at=0x400 size=0x100 : work
		elf id=app machine=43 : $PWD/app
		mmap id=app start=0x10000 : $PWD/app
		sample ip=0x10410 registers=1,2,3 stack=0x10420,0x10420
	EOF
	has "$(pidx build 2>&1)" 'pidx has no rules for this architecture'
	same ':1;work 1' "$(stacks)"
}

test_lbr_call_stacks() {
	with_app <<-EOF
		event fields=0x10827 branches=0x801 : cycles
		ksymbol start=0xffff0000 length=0x100 : in_kernel
		sample chain=U,0x10610 branches=0x10500,0x10600,0x10420,0x10500
		sample kernel chain=K,0xffff0010,U,0x10510,0x999 branches=0x10420,0x10500
	EOF
	same $'app;main;mid;in_kernel 1\napp;main;mid;leaf 1' "$(stacks)"
}

# damage FILE SECTION: overwrites some of its bytes.
damage() {
	local size offset
	read -r size offset < <(objdump -h "$1" | awk -v name="$2" '$2 == name { print "0x" $3, "0x" $6 }')
	for _ in 1 2 3 4 5 6; do
		printf '%b' "\\x$(printf %02x $((RANDOM % 256)))" | dd of="$1" bs=1 seek=$((offset + RANDOM % size)) conv=notrunc status=none
	done
}

test_damaged_unwind_and_debug_information_costs_no_sample() {
	local section
	compile app awkward.c "${OPTIMISED[@]}" -g -pthread
	record_dwarf ./app signal realigned deep
	mkdir kept
	mv app kept/whole
	pidx build -q --symbol-path kept
	rows dso,symbol >right
	RANDOM=1
	for section in .eh_frame{,,,,,,,,,,,} .eh_frame_hdr{,,} .debug_{info,abbrev,line}{,,}; do
		cp kept/whole app
		damage app "$section"
		pidx build -q --no-cache 2>/dev/null
		same "$(cat right)" "$(rows dso,symbol)"
	done
}

test_signals_of_i386_and_functions_just_after_the_entry() {
	gcc -m32 -O0 -fno-asynchronous-unwind-tables -fno-pie -nostdlib -static -Wl,-e,start "$TESTS/programs/freestanding.c" -o app 2>/dev/null ||
		skip "gcc makes no i386 programs here"
	./app || skip "i386 programs do not run here"
	may_record
	perf record -q -e cpu-clock:u --call-graph dwarf -- ./app
	! findings | grep '^mismatch .vdso' || skip "this perf keeps no copy of the 32-bit vdso"
	mostly 20 '^app;start;middle;raising;call_kernel;__kernel_sigreturn;handler ' "$(stacks)"
	mostly 20 '^app;start;middle;raising;call_kernel;__kernel_rt_sigreturn;handler ' "$(stacks)"
}

x86_64_only() {
	[ "$(uname -m)" = x86_64 ] || skip "the program is for x86-64"
}

test_assembly_without_cfi() {
	local flag name unwinder all
	x86_64_only
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		compile app assembly_caller.c "$TESTS/programs/assembly.S" -O2 $flag
		record_dwarf ./app
		for unwinder in libunwind rules; do
			pidx build -q --unwinder $unwinder
			all=$(stacks --no-inline)
			for name in plain pushing aligned calling\;plain counted unlabelled after_its_cfi endless\;plain; do
				mostly 2 "^app;_start;.*;main;caller;${name}[ ;]" "$all"
			done
			mostly 100 '^app;_start;.*;main;caller;' "$(grep -E ';(plain|pushing|aligned|counted|unlabelled|after_its_cfi) ' <<<"$all")"
		done
	done
	echo 'stripped, the same addresses'
	addresses() { pquery --sort pid -g folded,0,address,count --no-inline | awk '/^[0-9]/ { print $1, gsub(/;/, "") }' | sort; }
	addresses >named
	strip app
	pidx build -q 2>/dev/null
	same "$(cat named)" "$(addresses)"
}

test_a_word_that_follows_no_call_is_no_caller() {
	x86_64_only
	compile app assembly_caller.c "$TESTS/programs/assembly.S" -O2
	record_dwarf ./app misleading
	both_give 85 '^app;misleading[ ;]'
	mostly 85 '^no-unwind-info ' "$(findings | grep -vE '^un')"
}

test_musl() {
	local flags
	for flags in '' -static '-static -fno-asynchronous-unwind-tables'; do
		echo "with $flags"
		# shellcheck disable=SC2086
		musl-gcc -O2 "$TESTS/programs/library_user.c" -o app $flags
		record_dwarf ./app
		both_give 30 '^app;_start;[^;]*;main;work;' 2>/dev/null
		mostly 30 '^app;[^;]*;[^;]*;thread;work;' "$(stacks)"
		mostly 100 ';work;_*qsort(_r)?;.*compare' "$(stacks | grep ';compare')"
		few_are_cut
	done
}

test_thunks_of_i386() {
	x86_64_only
	cat >app.c <<-EOF
		volatile int sink;
		__attribute__((noinline)) void leaf(void) { sink++; }
		__attribute__((noinline)) void mid(void) { leaf(); leaf(); sink++; }
		int main(void) { for (int i = 0; i < 20000000; i++) mid(); }
	EOF
	gcc -m32 -O1 -fno-omit-frame-pointer -fPIE -pie app.c -o app
	./app || skip "i386 programs do not run here"
	objcopy -R .eh_frame -R .eh_frame_hdr app
	record --call-graph dwarf,1024 -- ./app
	mostly 5 get_pc_thunk "$(stacks)"
	mostly 100 '^app;_start;.*;main;mid(;leaf)?(;__x86.get_pc_thunk...)? ' "$(stacks | grep -E ';(mid|leaf)(;__x86[^;]*)? ')"
}

test_the_parent_of_a_new_thread() {
	compile app awkward.c "${OPTIMISED[@]}" -pthread
	perf record -q -N -e sched:sched_process_fork --call-graph dwarf -- ./app thread 2>/dev/null ||
		skip "perf may not record tracepoints here"
	both_give 100 '^app;_start;.*;main;[_a-z]*pthread_create'
}

test_jit_code_without_a_frame_pointer() {
	x86_64_only
	compile app jit_frames.c -O2
	record -k mono -F 2000 --call-graph dwarf -- ./app dump
	whole_through_jit() {
		local name unwinder
		for unwinder in libunwind rules; do
			pidx build -q --unwinder $unwinder
			for name in described described_again undescribed 'calling;native'; do
				mostly 5 "^app;_start;.*;main;enter;${name}[ ;]" "$(stacks --no-inline)"
			done
		done
		few_are_cut
	}
	whole_through_jit
	mv perf.data raw.data
	perf inject --jit -i raw.data -o perf.data
	rm jit-*.dump
	whole_through_jit
}

test_unknown_jit_code_does_not_hide_its_native_caller() {
	x86_64_only
	compile app jit_frames.c -O2
	record_dwarf ./app
	both_give 85 '^app;_start;.*;main;enter;[^;]*(;native)?[ ;]' 2>/dev/null
	compile app jit_frames.c "${OPTIMISED[@]}"
	record_dwarf ./app
	both_give 85 '^app;[^;]*(;native)? ' 2>/dev/null
	has "$(findings)" '^jit-frame  [0-9]{2,}$'
}

test_node_with_unwind_records() {
	record -k mono -F 1000 --call-graph dwarf,32768 -- node --perf-prof --perf-prof-unwinding-info "$TESTS/programs/calls.js"
	pidx build -q 2>/dev/null
	# A function this short is often sampled before it has a frame.
	mostly 98 ';node::Start[^;]*;.*outer[^;]*;(Builtins_[^;]*;)*[^;]*inner' "$(stacks --no-inline | grep -E '(JS|LazyCompile):\*inner[^;]*$')"
}

test_stripped_go() {
	cat >main.go <<-EOF
		package main
		var sink [64]int
		//go:noinline
		func leaf() { for i := 0; i < 100; i++ { sink[0] += i } }
		//go:noinline
		func mid(n int) { var room [64]int; room[n&63] = n; leaf(); sink = room }
		func main() { for i := 0; i < 2000000; i++ { mid(i) } }
	EOF
	CGO_ENABLED=0 go build -ldflags='-s -w' -o app main.go
	record_dwarf ./app
	both_give 50 '^app;runtime.goexit;runtime.main;main.main;main.mid;main.leaf[ ;]'
	few_are_cut
}

test_cfi_cannot_ask_for_memory() {
	x86_64_only
	gcc -shared -nostdlib -Wl,--build-id -o app -x assembler - <<-EOF
		.type work, @function
		work: .cfi_startproc
		.cfi_offset 200000000, -16
		.rept 10
		.cfi_remember_state
		.endr
		call *%rax
		.fill 14
		.cfi_endproc
	EOF
	mkperf script perf.data <<-EOF
		event fields=0x13107 registers=0x180
		mmap start=0x10000 length=0x10000 id=$(build_id app) : $PWD/app
		sample ip=0x11008 registers=0x7000,0x11008 stack=0x11002,0
	EOF
	command time -o kilobytes -f %M pidx build -q
	same ':1;work;work 1' "$(stacks)"
	[ "$(cat kilobytes)" -lt 500000 ]
}

test_health_notices_chains_without_frame_pointers() {
	compile app chain.c "${OPTIMISED[@]}"
	record -g -- ./app 1500
	has "$(pidx build 2>&1)" 'of the -g stacks lack callers.* in app;'
	has "$(pidx health)" 'remedy: record with --call-graph dwarf, or compile with -fno-omit-frame-pointer'
	compile app chain.c
	record -g -- ./app 1500
	pidx build -q
	lacks "$(findings)" no-frame-pointers
}
