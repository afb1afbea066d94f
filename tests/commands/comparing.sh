# shellcheck shell=bash
# Which functions of several recordings are the same, in sums and in comparisons.

# of_build NAME ID SYMBOL...: NAME.data, of a program with a symbol every 0x100 bytes from 0x10400,
# and the samples on standard input.
of_build() {
	local symbol at=$((0x400))

	{
		for symbol in "${@:3}"; do
			echo "symbol at=$at size=0x100 : $symbol"
			at=$((at + 0x100))
		done
		printf '%s\n' "elf id=$2 : $PWD/$2/${program:=app}" "exec pid=10 : $program" "mmap id=$2 start=0x10000 : $PWD/$2/$program"
		cat
	} | mkperf script "$1.data"
	pidx build -q "$1.data"
}

# changes [OPTION]...: each row's function with its samples in the base and now.
changes() {
	pquery --format json "$@" | jq -r '.events[].rows[] | "\(.symbol) \(.base_samples) \(.samples)"' | sort
}

test_namesakes_of_one_build_go_by_their_place() {
	local symbols=(work.constprop.0 work.constprop.1 init init)

	printf 'sample ip=%d times=%d\n' 0x10410 1 0x10510 100 0x10610 2 0x10710 200 | of_build a one "${symbols[@]}"
	printf 'sample ip=%d times=%d\n' 0x10510 100 0x10710 200 | of_build b one "${symbols[@]}"
	printf 'sample ip=%d times=%d\n' 0x10610 7 | of_build c one "${symbols[@]}"
	same $'init 400\nwork.constprop.1 200\ninit 2\nwork.constprop.0 1' "$(rows symbol -i a.data -i b.data)"
	same "$(pquery -i a.data -i b.data)" "$(pquery -i b.data -i a.data)"
	same $'init 200\nwork.constprop.1 100\ninit 7' "$(rows symbol -i b.data -i c.data)"
	pquery -i b.data --diff a.data --fail-above 1 >/dev/null
	same 'init 2' "$(rows symbol -i a.data --symbol "init  ($PWD/one/app:0x600)")"
	has "$(pquery -i a.data --format csv)" ",init,2,.*,$PWD/one/app:0x600$"
}

test_rebuilt_clones_match_by_symbol_before_stem() {
	printf 'sample ip=%d times=%d\n' 0x10410 1 0x10510 100 0x10610 5 | of_build old one work.part.0 work.part.1 step.isra.0
	printf 'sample ip=%d times=%d\n' 0x10410 6 0x10610 100 | of_build new two step.isra.3 work.part.0 work.part.1
	same $'step.isra.3 5 6\nwork.part.0 1 0\nwork.part.1 100 100' "$(changes -i new.data --diff old.data)"
}

test_static_functions_of_a_rebuild_match_by_file() {
	local build order

	echo 'static void helper(void) {} void (*first)(void) = helper;' >first.c
	echo 'static void helper(void) {} void (*second)(void) = helper; void _start(void) {}' >second.c
	for build in 'old first.c second.c' 'new second.c first.c'; do
		read -ra order <<<"$build"
		mkdir "${order[0]}"
		gcc -g -nostdlib -static -Wl,--build-id -o "${order[0]}/app" "${order[@]:1}"
		{
			echo 'mmap start=0x400000 length=0x10000 : /app'
			nm -l "${order[0]}/app" | awk '$3 == "helper" { print "sample ip=0x" $1, "times=" ($4 ~ /first\.c/ ? 10 : 500) }'
		} | mkperf script "${order[0]}.data"
		pidx build -q "${order[0]}.data" --symfs "${order[0]}"
	done
	same $'helper 10 10\nhelper 500 500' "$(changes -i new.data --diff old.data)"
}

test_overloads_stay_apart_whichever_were_sampled() {
	echo 'sample chain=U,0x10410 times=3' | of_build int one _Z1fi _Z1fd
	echo 'sample chain=U,0x10510 times=5' | of_build double one _Z1fi _Z1fd
	printf 'sample chain=U,%d\n' 0x10410 0x10510 | of_build both one _Z1fi _Z1fd
	same 'app;f 3' "$(stacks -i int.data)"
	same $'app;f(double) 5\napp;f(int) 3' "$(stacks -i int.data -i double.data)"
	same $'app;f(double) 0 5\napp;f(int) 3 0' "$(stacks -i double.data --diff int.data)"
	same $'f(double) 1\nf(int) 1' "$(rows symbol -i both.data --focus '^f$')"
}

test_renamed_program_is_one_in_stacks_and_filters() {
	printf 'sample chain=U,%d,0x10420 times=%d\n' 0x10510 4 0x10910 2 | program=before of_build old one main leaf
	printf 'sample chain=U,%d,0x10520 times=%d\n' 0x10410 7 0x10910 3 | program=after of_build new two leaf main
	echo 'sample chain=U,0x10410' | program=unrelated of_build other three work
	same $'after;main;[after] 2 3\nafter;main;leaf 4 7' "$(stacks -i new.data --diff old.data)"
	same $'[unknown] 2 3\nleaf 4 7' "$(changes -i new.data --diff old.data --dso after --comm after)"
	same $'before 0\nunrelated 1' "$(rows dso -i other.data --diff old.data | sort)"
}

test_totals_and_neighbours_are_compared() {
	printf 'sample chain=U,%s times=%d\n' 0x10610,0x10520,0x10420 400 0x10610,0x10420 100 | of_build old one main mid leaf
	printf 'sample chain=U,%s times=%d\n' 0x10610,0x10520,0x10420 900 0x10510,0x10420 50 | of_build new one main mid leaf
	same $'leaf 500 900\nmain 500 950\nmid 400 950' "$(changes -i new.data --diff old.data --children)"
	same '500 950' "$(pquery -i new.data --diff old.data --children --format json | jq -r '.events[] | "\(.base_samples) \(.samples)"')"
	same $'main 100 0\nmid 400 900' "$(changes -i new.data --diff old.data --callers leaf)"
	same $'[self] 0 50\nleaf 400 900' "$(changes -i new.data --diff old.data --callees mid)"
	refuses 2 'without trees' pquery -i new.data --diff old.data --callers leaf -g graph
}

test_filter_that_misses_the_base() {
	echo 'sample ip=0x10410 times=50' | of_build old one main fresh
	echo 'sample ip=0x10510 times=50' | of_build new one main fresh
	exits 1 pquery -i new.data --diff old.data --symbol fresh --fail-above 5 2>errors >/dev/null
	has "$(cat errors)" 'select nothing in the base'
	has "$(cat errors)" 'has no samples in the base$'
}

test_events_match_whatever_their_precision() {
	local name

	for name in cycles:u cycles:Pu cycles:k; do
		printf 'event : %s\nsample ip=1\n' $name | mkperf script $name.data
		pidx build -q $name.data 2>/dev/null
	done
	same '[unknown] 1 1' "$(changes -i cycles:u.data --diff cycles:Pu.data --event cycles:Pu)"
	refuses 1 'compared with, only of cycles:k$' pquery -i cycles:u.data --diff cycles:k.data
}

test_inlined_copies_count_with_a_function_that_another_input_sampled() {
	local name

	echo 'int helper(int x) { return x * x * x + 7; } int outer(int x) { return helper(x) ^ 5; } void _start(void) {}' >app.c
	gcc -O2 -g -nostdlib -static -Wl,--build-id -o app app.c
	for name in helper outer; do
		printf 'mmap start=0x400000 length=0x10000 : /app\nsample ip=0x%s\n' "$(nm app | awk -v name=$name '$3 == name { print $1 }')" |
			mkperf script $name.data
		pidx build -q $name.data --symfs .
	done
	same 'helper 2' "$(rows symbol --inline -i outer.data -i helper.data)"
	same 'helper 2' "$(rows symbol --inline -i helper.data -i outer.data)"
}

test_kernel_of_another_boot() {
	local base

	for base in ffffffff8100 ffffffff9a20; do
		printf '%s\n' "${base}0000 T _text" "${base}0100 t step" "${base}0200 t step" "${base}8000 T _etext" >kallsyms
		mkperf script $base.data <<-EOF
			buildid kernel id=kernel : [kernel.kallsyms]
			mmap kernel start=0x${base}0000 length=0x8000 offset=0x${base}0000 : [kernel.kallsyms]_text
			sample kernel ip=0x${base}0210 times=500
			$([ $base != ffffffff8100 ] || echo "sample kernel ip=0x${base}0110")
		EOF
		pidx build -q $base.data --kallsyms kallsyms
	done
	same $'step 1000\nstep 1' "$(rows symbol -i ffffffff8100.data -i ffffffff9a20.data)"
}

test_programs_that_share_only_main_are_not_one() {
	printf 'sample ip=%d times=%d\n' 0x10410 30 0x10510 4 | program=gzip of_build old one main deflate
	printf 'sample ip=%d times=%d\n' 0x10410 20 | program=xz of_build new two main
	same $'gzip 34 0\nxz 0 20' "$(pquery -i new.data --diff old.data --sort dso --format json |
		jq -r '.events[].rows[] | "\(.dso) \(.base_samples) \(.samples)"')"
}

test_instances_of_a_generic_count_as_one_after_a_rebuild() {
	local work=_ZN1m4work17h inner=_ZN1m5inner17h

	printf 'sample ip=%d times=%d\n' 0x10410 400 0x10510 10 0x10610 7 0x10710 5 |
		of_build old one ${work}0123456789abcdefE ${work}1123456789abcdefE ${inner}2123456789abcdefE.llvm.123 f.constprop.0.isra.0
	printf 'sample ip=%d times=%d\n' 0x10410 10 0x10510 400 0x10610 7 0x10710 5 |
		of_build new two ${work}3123456789abcdefE ${work}4123456789abcdefE ${inner}5123456789abcdefE.llvm.456 f.constprop.1.isra.0
	same $'f.constprop.1.isra.0 5 5\nm::inner 7 7\nm::work 410 410' "$(changes -i new.data --diff old.data)"
}

test_builds_in_two_folders() {
	local folder

	for folder in old new; do
		mkdir $folder
		echo "int _start(int x) { return x + $([ $folder = old ] && echo 17 || echo 51); }" >$folder/app.c
		gcc -O1 -g -nostdlib -static -Wl,--build-id=none -o $folder/app $folder/app.c
		printf 'mmap pid=%d start=0x400000 length=0x10000 : /app\nsample ip=0x%s\n' "'$folder" "$(nm $folder/app | awk '$3 == "_start" { print $1 }')" |
			mkperf script $folder.data
		pidx build -q $folder.data --symfs $folder
	done
	same 'app.c:1 1' "$(rows srcline -i new.data --diff old.data)"
	has "$(pquery -i old.data -i new.data --pid "$(printf %d "'new")" --annotate _start)" 0x33
	has "$(pquery -i old.data -i old.data --annotate _start)" 0x11
	lacks "$(pquery -i old.data -i new.data --annotate _start)" '0x11|0x33'
}

test_inputs_with_and_without_stacks() {
	echo 'sample chain=U,0x10510,0x10420' | of_build deep one main leaf
	printf 'event fields=0x107\nmmap id=one start=0x10000 : %s\nsample ip=0x10510\n' "$PWD/one/app" | mkperf script flat.data
	same 2 "$(pquery -i flat.data -i deep.data --samples | grep -c ' leaf+')"
}
