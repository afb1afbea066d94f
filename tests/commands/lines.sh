# shellcheck shell=bash
# Source lines and inlined frames.

has_inlined_frames() {
	mostly 80 ';main;work;outer;inner[ ;]' "$(stacks)"
	mostly 80 '^work inlined.c:7 ' "$(rows symbol,srcline --user)"
}

test_views_of_inlined_frames() {
	compile app inlined.c -O2 -g
	record --call-graph dwarf -F 1000 -- ./app
	has_inlined_frames
	mostly 80 ';main;work[ ;]' "$(stacks --no-inline | grep -v inner)"
	mostly 80 '^inner ' "$(rows symbol --inline --user)"
	same "$(rows symbol | sort)" "$(pquery --samples --max-stack 1 --format json | jq -r '.samples[] | "\(.symbol) 1"' | add_up)"
	mostly 80 '^inlined.c ' "$(rows srcfile --user)"
	has "$(pquery --annotate inner)" 'inlined.c'
	same "$(rows symbol --inline | sort)" "$(pquery --samples --inline --format json | jq -r '.samples[] | "\(.symbol) 1"' | add_up)"
	has "$(pquery --inline)" '\] inner \(inlined\)$'
	has "$(pquery -g)" '---inner \(inlined\)$'
	has "$(pquery -g folded,srcline)" '% inner inlined.c:7;outer inlined.c:13;work inlined.c:21;main inlined.c:27;'
	same "$TESTS/programs/inlined.c" "$(pquery --sort srcfile --format json | jq -r '.events[0].rows[0].path')"
	pidx build -q --no-lines
	lacks "$(stacks)" inner
	same '??:0' "$(rows srcline | cut -d ' ' -f 1)"
}

test_forms_of_debug_information() {
	local form
	for form in 'gcc -gdwarf-4' 'gcc -gdwarf-5 -gz=zlib' 'gcc -gz=zlib-gnu' 'gcc -Wl,--compress-debug-sections=zstd' \
		'gcc -gsplit-dwarf' 'gcc -gsplit-dwarf -gdwarf-4' 'gcc -flto' 'clang -gdwarf-4' 'clang -gdwarf-5' 'clang -gsplit-dwarf'; do
		echo "with $form"
		$form -O2 -g -c "$TESTS/programs/inlined.c" -o inlined.o 2>/dev/null
		$form -O2 -g inlined.o -o app
		record --call-graph dwarf -F 1000 -- ./app
		pidx build -q
		has_inlined_frames
	done
}

test_dwz() {
	compile app inlined.c -O2 -g
	cp app twin
	dwz -m shared.debug -M shared.debug app twin
	record --call-graph dwarf -F 1000 -- ./app
	has_inlined_frames
	mkdir kept
	mv shared.debug kept/renamed
	pidx build -q
	mostly 80 ';main;work[ ;]' "$(stacks | grep -v inner)"
	has "$(pidx health --format json)" 'no lines without its dwz file'
	pidx build -q --symbol-path kept
	has_inlined_frames
}

# Each address, with its chain of places and of inlined functions, as pquery -g folded,srcline has it.
chains_of_llvm() {
	llvm-addr2line -a -i -f -s -e "$1" <addresses | awk '
		function finish() { if (address) print address, chain place }
		/^0x/ { finish(); address = $0; chain = place = name = ""; next }
		{ if (place) chain = chain name " " place ";"; name = $0; getline; place = $1; sub(/.*\//, "", place) }
		END { finish() }' | sort
}

our_chains() {
	pquery --sort addr -g folded,0,srcline,count --demangle none | awk '
		/^ +[0-9.]+%/ { address = $3; sub(/^0x0*/, "0x", address) }
		/^1 / { sub(/^1 /, ""); gsub(/ [^ ;]*\//, " "); count = split($0, frames, ";"); chain = ""
			for (i = 1; i < count; i++) chain = chain frames[i] ";"
			print address, chain (split(frames[count], words, " ") > 1 ? words[2] : "??:0") }' | sort
}

agrees_with_llvm() {
	local offset address size
	objdump -d -j .text --no-show-raw-insn "$1" | awk '/^ +[0-9a-f]+:\t/ && !/nop|int3|xchg +%ax/ { sub(/:/, ""); print "0x" $1 }' |
		shuf -n 10000 --random-source="$1" >addresses
	same 10000 "$(wc -l <addresses)"
	read -r offset address size < <(readelf -lW "$1" | awk '$1 == "LOAD" && / E / { print $2, $3, $6 }')
	mkdir -p root
	cp "$1" root/app
	{ echo "mmap start=$address length=$size offset=$offset : /app" && sed 's/^/sample ip=/' addresses; } |
		mkperf script perf.data --arch "$(uname -m)"
	pidx build -q --symfs root
	# For code without lines, llvm takes a file name from the symbol table, or writes "??".
	chains_of_llvm "$1" | sed -E 's/^(0x[0-9a-f]+) [^ ;]*:0$/\1 ??:0/; s/ \?\?:0;/;/' >expected
	our_chains | sed -E 's/^(0x[0-9a-f]+) [^ ;]*:0$/\1 ??:0/' >actual
	[ "$(grep -c ';' expected)" -gt 1000 ]
	diff expected actual | head -n 12 | cut -c 1-600
}

test_c_agrees_with_llvm() {
	[[ $(readelf -SW "$BUILD/pidx") = *.debug_line* ]] || skip "pidx was built without -g"
	agrees_with_llvm "$BUILD/pidx"
}

test_cxx_agrees_with_llvm() {
	g++ -O2 -g "$TESTS/programs/templates.cc" -o app
	agrees_with_llvm app
}

test_clang_cxx_agrees_with_llvm() {
	clang++ -O2 -g "$TESTS/programs/templates.cc" -o app
	agrees_with_llvm app
}

test_rust_agrees_with_llvm() {
	rustc -O -g --edition 2021 "$TESTS/programs/iterators.rs" -o app
	agrees_with_llvm app
}

test_cached_lines_are_those_of_a_fresh_build() {
	local part

	gcc -g -O2 -fno-omit-frame-pointer -Wl,--build-id -pie -fPIE "$TESTS/programs/inlined.c" -o app
	for part in 0 1 2; do
		# Two parts of the instructions that overlap, and then all of them.
		objdump -d --no-show-raw-insn app | awk -v part=$part '
			BEGIN { print "mmap start=0x10000000 length=0x1000000 : /app" }
			/^ +[0-9a-f]+:/ && n++ % 3 != (part == 2 ? 3 : part) { sub(/:/, "", $1); printf "sample ip=0x1%07s\n", $1 }' |
			sed '/^sample/{s/ /0/2g}' | mkperf script perf.data
		pidx build -q --symfs . --no-cache -o fresh.pidx
		pidx build -q --symfs .
		same "$(pquery -i fresh.pidx -g folded,0,srcline --sort addr)" "$(pquery -g folded,0,srcline --sort addr)"
	done
	has "$(pquery -g folded,0,srcline --sort addr)" 'inlined.c:[0-9]+;.*inlined.c:[0-9]+'
	has "$(pidx cache list)" '/app \(lines\)$'

	# With nothing new to look up, the entry is not written again.
	part=$(stat -c %i home/cache/pidx/*.symbols)
	pidx build -q --symfs .
	same "$part" "$(stat -c %i home/cache/pidx/*.symbols)"
}

test_inlined_call_that_reaches_into_a_cold_part() {
	cat >app.c <<-'EOF'
		__attribute__((noipa, cold)) void rare(int x) {}
		__attribute__((noipa)) void sink(int x) {}
		static inline void helper(int x) { if (x == 77) { rare(x); rare(x + 1); } sink(x); }
		void _start(int x) { helper(x); sink(0); }
	EOF
	gcc -O2 -g -nostdlib -static -o app app.c
	{
		echo 'mmap start=0x400000 length=0x10000 : /app'
		objdump -d app | awk '/call.*<(rare|sink)>/ && !seen[$NF]++ { print "sample ip=0x" substr($1, 1, length($1) - 1) }'
	} | mkperf script perf.data
	pidx build -q --symfs .
	same $'helper app.c:3;_start app.c:4\nhelper app.c:3;_start.cold app.c:4' "$(pquery -g folded,0,srcline | sed -n 's/^[0-9.]*% //p' | sort)"
}

test_lack_of_memory_is_not_taken_for_a_lack_of_lines() {
	local limit refused=0

	[[ $BUILD != */address* && $BUILD != */thread ]] || skip 'sanitizers do not run under ulimit -v'
	{
		printf '.file 1 "big.c"\n.globl _start\n.type _start, @function\n_start:\n'
		seq -f $'.loc 1 %.0f\nnop' 400000
		echo '.size _start, . - _start'
	} >big.s
	gcc -g -nostdlib -static -Wl,--build-id -o big big.s
	printf 'mmap start=0x400000 length=0x100000 : /big\nsample ip=0x%s\n' "$(nm big | awk '$3 == "_start" { print $1 }')" | mkperf script perf.data
	for limit in 50000 70000 90000 110000 unlimited; do
		if (ulimit -v $limit && may_exit 1 pidx build -q -j 1 --symfs . 2>errors); then
			same 'big.c:1 1' "$(rows srcline)"
		else
			has "$(cat errors)" memory
			refused=$((refused + 1))
		fi
	done
	((refused > 0 && refused < 5))
}

test_inlined_functions_of_one_name_stay_apart() {
	g++ -O2 -g -o app "$TESTS/programs/namesakes.cc"
	record --all-user --call-graph dwarf -F 1000 -- ./app
	for _ in cold cached; do
		pidx build -q
		for inputs in '' '-i perf.data -i perf.data'; do
			# shellcheck disable=SC2086
			same 'namesakes.cc:10 namesakes.cc:18' "$(pquery $inputs --inline --format json |
				jq -r '[.events[0].rows[] | select(.symbol == "run") | .detail | sub(".*/"; "")] | sort | join(" ")')"
		done
	done
	has "$(stacks --merge-recursive)" ';main;run;run '
	same 'namesakes.cc:10' "$(pquery --callees "run  ($TESTS/programs/namesakes.cc:18)" --format json | jq -r '.events[0].rows[].detail // empty | sub(".*/"; "")')"
	has "$(pquery --annotate run)" '# Instructions'
	mostly 90 '^work\(\)::.*operator\(\)' "$(pquery --callees work --format json | jq -r '.events[0].rows[] | "\(.symbol) \(.samples)"')"
}

test_an_inlined_function_is_no_copy_of_a_namesake() {
	local loop='(void) { for (volatile int i = 0; i < 50000000; i++); }'

	mkdir one two
	echo "static inline __attribute__((always_inline)) void step$loop
		void first(void) { step(); }" >one/util.c
	echo "static __attribute__((noinline)) void step$loop
		void first(void); int main(void) { first(); step(); }" >two/util.c
	gcc -O1 -g one/util.c two/util.c -o app
	record --all-user -F 1000 -- ./app
	same 2 "$(rows symbol --inline | grep -c '^step ')"
}

test_a_header_is_one_file_however_units_reach_it() {
	local unit

	mkdir one two
	echo 'static inline __attribute__((always_inline)) void step(void) { for (volatile int i = 0; i < 50000000; i++); }' >one/step.h
	printf '#include "./step.h"\nvoid first(void) { step(); }\n' >one/unit.c
	printf '#include "../one/step.h"\nvoid first(void); int main(void) { first(); step(); }\n' >two/unit.c
	for root in "$PWD" .; do
		for unit in one two; do
			env -C $unit gcc -O1 -g -fdebug-prefix-map="$PWD=$root" -c unit.c
		done
		gcc one/unit.o two/unit.o -o app
		record --all-user -F 1000 -- ./app
		same '1 1' "$(rows symbol --inline | grep -c '^step ') $(rows srcline | grep -c '^step.h:1 ')"
		same 1 "$(pquery --annotate step --format json | jq '[.events[].rows[].lines[].file] | unique | length')"
	done
}

test_inlined_lambdas_stay_apart_across_builds() {
	local side loop='for (volatile int i = 0; i < 50000000; i++);'

	for side in old new; do
		mkdir $side
		echo "int main(int count, char **) {
			auto first = []() __attribute__((always_inline)) { $loop };
			auto second = []() __attribute__((always_inline)) { $loop };
			if (count > 1) first();
			second(); }" >$side/main.cc
		env -C $side g++ -O2 -g main.cc -o app
	done
	record --all-user -F 1000 -- old/app
	mv perf.data old.data
	record --all-user -F 1000 -- new/app both
	same '2 false,3 true' "$(pquery --diff old.data --inline --format json |
		jq -r '[.events[0].rows[] | select(.symbol == "operator()") | "\(.detail | sub(".*:"; "")) \(.base_samples > 0)"] | sort | join(",")')"
}

test_sources_are_found_through_a_linked_build_folder() {
	mkdir -p disk/build project
	ln -s ../disk/build project/build
	cp "$TESTS/programs/inlined.c" disk
	(cd project/build && gcc -O2 -g ../inlined.c -o app)
	record -F 1000 -- project/build/app
	has "$(pquery --annotate work --no-inline)" 'sink \+= '
}

test_a_relative_dwz_file_is_found_beside_the_recorded_path() {
	mkdir copies
	compile app inlined.c -O2 -g
	cp app twin
	dwz -m shared.dwz app twin
	cp app copies
	record --call-graph dwarf -F 1000 -- ./app
	pidx build -q --symbol-path copies
	has_inlined_frames
}

test_a_function_that_is_inlined_into_itself_merges_into_one() {
	echo 'long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }' >fib.c
	echo 'long fib(int n); int main(void) { return fib(40) == 0; }' >main.c
	gcc -O2 -g fib.c main.c -o app
	record --all-user -F 1000 --call-graph dwarf -- ./app
	has "$(pquery --tree)" 'fib \(inlined\)'
	lacks "$(pquery --tree --merge-recursive)" 'fib \(inlined\)'
}
