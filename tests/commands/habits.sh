# shellcheck shell=bash
# What users of perf type by habit: short names, long durations, and options for its own displays.

workload() {
	mkperf script perf.data <<-EOF
		event : sched:sched_switch
		event : sched:sched_waking
		event : ref-cycles
		event : cpu/mem-loads,ldlat=30/P
		symbol at=0x400 size=0x100 : main
		symbol at=0x500 size=0x100 : geo::Grid::sweep
		symbol at=0x600 size=0x100 : geo::Grid::size
		symbol at=0x700 size=0x100 : geo::Cell::size
		symbol at=0x800 size=0x100 : geo::main
		elf id=app : $PWD/app
		symbol at=0x400 size=0x100 : do_copy
		elf id=c : $PWD/libc.so.6
		symbol at=0x400 size=0x100 : hash
		elf id=crypto : $PWD/libcrypto.so.3
		symbol at=0x400 size=0x100 : run
		elf id=python : $PWD/libpython3.11.so.1.0
		exec pid=10 : redis-server
		mmap id=app start=0x10000 : $PWD/app
		mmap id=c start=0x20000 : $PWD/libc.so.6
		mmap id=crypto start=0x30000 : $PWD/libcrypto.so.3
		mmap id=python start=0x40000 : $PWD/libpython3.11.so.1.0
		sample t=2000000000 chain=U,0x20410,0x10510,0x10410
		sample chain=U,0x30410,0x10610,0x10410
		sample chain=U,0x40410,0x10710,0x10810,0x10410
		sample event=1 chain=U,0x10410
		sample event=2 chain=U,0x10410
		sample event=3 chain=U,0x10410
		comm tid=11 : io-1
		sample tid=11 t=92000000000 chain=U,0x10510,0x10410
		comm tid=12 : io-2
		sample tid=12 t=5402000000000 chain=U,0x10610,0x10410
	EOF
	pidx build -q
}

# picked OPTION...: the events and functions of the answer, and any note.
picked() {
	{ pquery --format json "$@" | jq -r '[.events[] | select(.rows[0]) | .name, (.rows | map(.symbol) | sort)[]] | join(" ")'; } 2>&1
}

test_a_name_that_matches_one_thing_is_accepted() {
	workload
	same 'sched:sched_waking main' "$(picked -e sched_waking)"
	same 'sched:sched_waking main cpu/mem-loads,ldlat=30/P main' "$(picked -e waking,mem-loads)"
	same 'cpu/mem-loads,ldlat=30/P main' "$(picked -e cpu/mem-loads,ldlat=30/P)"
	same 'sched:sched_switch do_copy' "$(picked --dso libc)"
	same 'sched:sched_switch hash run' "$(picked --dso libcrypto.so,libpython)"
	same $'pquery: --symbol sweep stands for geo::Grid::sweep\nsched:sched_switch geo::Grid::sweep' "$(picked --symbol sweep)"
	same "$(pquery --ratio sched:sched_waking/sched:sched_switch)" "$(pquery --ratio sched_waking/sched_switch)"
	same "$(pquery --hide-dso libc.so.6)" "$(pquery --hide-dso libc)"
	has "$(picked --callees Cell::size)" '^sched:sched_switch run$'
	has "$(picked --comm redis)" '^pquery: --comm redis stands for redis-server$'
}

test_kernel_is_the_one_that_has_samples() {
	with_app <<-EOF
		mmap kernel old pid=-1 start=0xffffffff81000000 length=0x1000 offset=0xffffffff81000000 : [kernel.kallsyms]_text
		sample kernel pid=10 chain=K,0xffffffff81000100,U,0x10410
	EOF
	pidx build -q 2>/dev/null
	same 'app;main 1' "$(stacks --hide-dso kernel)"
}

test_a_whole_name_goes_first() {
	workload
	same 'sched:sched_waking main' "$(picked -e sched_waking --symbol main)"
}

test_an_ambiguous_name_lists_its_candidates() {
	workload
	refuses 1 'size is ambiguous; choose from: geo::Grid::size, geo::Cell::size$' pquery --symbol size
	refuses 1 '--comm io is ambiguous; choose from: io-1, io-2$' pquery --comm redis-server,io
	refuses 1 '--dso so is ambiguous; choose from: .*libcrypto.so.3' pquery --dso so
}

test_a_piece_of_a_word_is_no_name() {
	workload
	refuses 1 'no sample matches --dso libcrypt;' pquery --dso libcrypt
	refuses 1 'no sample matches --event cycles;' pquery -e cycles
	refuses 1 'no sample matches --symbol copy;' pquery --symbol copy
	refuses 1 'no sample matches --symbol Grid;' pquery --symbol Grid
}

test_durations_take_minutes_and_hours() {
	workload
	same 'sched:sched_switch geo::Grid::sweep' "$(picked --time +1.5min,+1.5h)"
	same 'sched:sched_switch geo::Grid::size' "$(picked --time +1.5h,)"
	same "$(pquery --sort time --time-quantum 3600s)" "$(pquery --sort time --time-quantum 1h)"
	refuses 2 "'5m' is not a length of time" pquery --sort time --time-quantum 5m
}

test_options_for_perfs_displays_do_no_harm() {
	workload
	same "$(pquery)" "$(pquery --stdio -n -f --force --no-children --demangle --stdio-color never)"
	has "$(pquery --stdio-color=always)" $'\033\\['
}

test_a_function_of_a_script_needs_no_place() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : py::Grid.sweep:/app/grid.py
		symbol at=0x500 size=0x100 : py::sweeper:<frozen site>
		symbol at=0x600 size=0x100 : JS:*parse /app/w.js:1:15
		elf id=app : $PWD/app
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10610,0x10510,0x10410
	EOF
	pidx build -q
	has "$(picked --callees sweep)" ' py::sweeper:<frozen site>$'
	has "$(picked --callees py::Grid.sweep)" ' py::sweeper:<frozen site>$'
	has "$(picked --callers sweeper)" ' py::Grid.sweep:/app/grid.py$'
	has "$(picked --symbol parse)" 'stands for JS:\*parse /app/w.js:1:15$'
	refuses 1 'no selected sample is in Grid;' pquery --callees Grid
}

test_total_periods_are_a_column() {
	workload
	same "$(pquery -F +period)" "$(pquery --show-total-period)"
}
