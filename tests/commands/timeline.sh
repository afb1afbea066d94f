# shellcheck shell=bash
# Which name and which mapping held when a sample was taken.

other_binary() {
	cat <<-EOF
		symbol at=0x400 size=0xc00 : other_code
		elf id=other : $PWD/other
		buildid id=other : $PWD/other
	EOF
}

test_time_order_beats_file_order() {
	with_app <<-EOF
		$(other_binary)
		sample t=3000000000 chain=U,0x10610
		sample t=1500000000 chain=U,0x10610 times=2
		comm t=2500000000 : renamed
		mmap t=2000000000 start=0x10000 : $PWD/other
	EOF
	same 'app leaf 2
renamed other_code 1' "$(rows comm,symbol)"
}

test_file_order_where_records_have_no_time() {
	with_app <<-EOF
		event flags=0 : cpu-clock
		$(other_binary)
		sample t=9000000000 chain=U,0x10610 times=2
		mmap start=0x10000 : $PWD/other
		sample t=5 chain=U,0x10610
	EOF
	same 'leaf 2
other_code 1' "$(rows symbol)"
}

test_newest_mapping_wins_and_the_rest_keeps_its_offset() {
	with_app <<-EOF
		$(other_binary)
		mmap start=0x10500 length=0x100 offset=0x800 : $PWD/other
		sample chain=U,0x10610,0x10520,0x10420
	EOF
	same 'app;main;other_code;leaf 1' "$(stacks)"
}

test_fork_inherits_and_then_parts() {
	with_app <<-EOF
		$(other_binary)
		fork pid=20 parent=10
		fork pid=10 tid=11
		mmap pid=10 start=0x10000 : $PWD/other
		sample pid=20 chain=U,0x10610
		sample pid=10 tid=11 chain=U,0x10610 times=2
	EOF
	same 'app 10 11 other_code 2
app 20 20 leaf 1' "$(rows comm,pid,tid,symbol)"
}

test_pid_reuse() {
	with_app <<-EOF
		exit pid=10
		sample chain=U,0x10610 times=2
		comm pid=1 : init
		fork pid=10 parent=1
		sample chain=U,0x10610
	EOF
	same 'app app leaf 2
init [unknown] [unknown] 1' "$(rows comm,dso,symbol)"
}

test_old_image_serves_until_the_first_user_sample() {
	with_app <<-EOF
		$(other_binary)
		ksymbol start=0xffff0000 length=0x100 : execve
		exec t=2000000000 : new
		mmap start=0x50000 : $PWD/other
		sample t=4000000000 kernel chain=K,0xffff0010,U,0x10610
		sample t=2100000000 kernel chain=K,0xffff0010,U,0x10610,0x10420 times=3
		sample t=2200000000 kernel chain=K,0xffff0010,U,0x50610
		sample t=3000000000 chain=U,0x10610 times=2
	EOF
	same 'new;[unknown] 2
new;[unknown];execve 1
new;main;leaf;execve 3
new;other_code;execve 1' "$(stacks)"
}

test_first_name_reaches_back() {
	with_app <<-EOF
		sample pid=30 chain=U,1 times=4
		comm : first
		comm : second
		sample chain=U,1 times=3
		sample pid=31 chain=U,1 times=2
		sample pid=0 chain=U,1
	EOF
	same 'first 4
second 3
:31 2
swapper 1' "$(rows comm)"
}

test_return_address_is_named_by_its_call() {
	with_app <<-EOF
		symbol at=0x400 size=0x100 : before
		symbol at=0x500 size=0x10 : __kernel_rt_sigreturn
		symbol at=0x510 size=0x10 : __pfx_interrupted
		symbol at=0x520 size=0x10 : interrupted
		elf id=vdso : $PWD/signals
		buildid id=vdso : $PWD/signals
		mmap start=0x20000 : $PWD/signals
		sample chain=U,0x10600,0x10600,0x20520,0x20500,U,0x10500,0x10500
	EOF
	same 'app;main;mid;__kernel_rt_sigreturn;interrupted;mid;leaf 1' "$(stacks)"
}

test_kernel_symbol_records_come_and_go() {
	with_app <<-EOF
		ksymbol start=0xffff0000 length=0x100 : bpf_prog_1
		sample kernel chain=K,0xffff0010 times=3
		ksymbol start=0xffff0000 length=0x100 gone : bpf_prog_1
		sample kernel chain=K,0xffff0010 times=2
		ksymbol start=0xffff0000 length=0x80 : bpf_prog_2
		sample kernel chain=K,0xffff0010
	EOF
	same 'bpf_prog_1 bpf_prog_1 3
[unknown] [unknown] 2
bpf_prog_2 bpf_prog_2 1' "$(rows dso,symbol)"
}

test_an_adjustment_is_held_against_the_recorded_build() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : wrong
		elf id=new : $PWD/lib.so
		exec pid=10 : app
		mmap start=0x10000 length=0x1000 data : /etc/ld.so.cache
		mmap id=old start=0x10000 length=0x1000 : $PWD/lib.so
		mmap start=0x10000 length=0x1000 : //anon
		sample chain=U,0x10410
	EOF
	for object in "$PWD/lib.so" lib.so; do
		has "$(pidx build -q --map-adjust "$object@0x10000,0x1000" 2>&1)" 'is not the recorded build'
		same '[unknown] 1' "$(rows symbol)"
	done
}
