# shellcheck shell=bash
# Files of one base name stay apart, and a JIT function that has moved is still the same.

# in_two_files FOLDER A B: FOLDER.data, with that many samples in each of two files named util.c.
in_two_files() {
	local part
	for part in a b; do
		mkdir -p "$1/src/$part"
		echo "void f$part(void) {}" >"$1/src/$part/util.c"
	done
	echo 'void _start(void) {}' >"$1/src/main.c"
	gcc -g -nostdlib -static -Wl,--build-id "$PWD/$1"/src/{main.c,a/util.c,b/util.c} -o "$1/app"
	at() { nm "$1/app" | awk -v name="$2" '$3 == name { print "0x" $1 }'; }
	mkperf script "$1.data" <<-EOF
		mmap start=0x400000 length=0x100000 : /app
		sample ip=$(at "$1" fa) times=$2
		sample ip=$(at "$1" fb) times=$3
		sample ip=$(at "$1" _start)
	EOF
	pidx build -q "$1.data" --symfs "$1"
}

test_sources_of_one_base_name_show_their_folders() {
	in_two_files new 3 2
	same $'a/util.c:1 3\nb/util.c:1 2\nmain.c:1 1' "$(rows srcline -i new.data)"
	same 'b/util.c 2' "$(rows srcfile -i new.data --symbol fb)"
	same $'srcfile,samples\na/util.c,3\nb/util.c,2\nmain.c,1' "$(pquery -i new.data --sort srcfile --format csv | cut -d , -f 2,3)"
	has "$(pquery -i new.data --sort srcline --children)" ' b/util.c:1$'
	has "$(pquery -i new.data -g srcline)" 'fa a/util.c:1$'
	has "$(pquery -i new.data --annotate fb)" '# b/util.c:1$'
	in_two_files old 7 9
	same $'a/util.c 7 3\nb/util.c 9 2\nmain.c 1 1' \
		"$(pquery -i new.data --diff old.data --sort srcfile --format json | jq -r '.events[].rows[] | "\(.srcfile) \(.base_samples) \(.samples)"' | sort)"
}

test_binaries_of_one_base_name_show_their_paths() {
	mkperf script perf.data <<-EOF
		mmap id=one start=0x10000 : /a/lib.so
		mmap id=two start=0x20000 : /b/lib.so
		mmap id=same start=0x30000 : /a/copy.so
		mmap id=same start=0x40000 : /b/copy.so
		sample ip=0x10400 times=5
		sample ip=0x20400 times=4
		sample ip=0x30400 times=2
		sample ip=0x40400
	EOF
	same $'dso,samples\n/a/lib.so,5\n/b/lib.so,4\ncopy.so,3' "$(pquery --sort dso --format csv | cut -d , -f 2,3)"
	has "$(pquery --sort dso --children)" ' 4  /b/lib.so$'
	same '[["lib.so","/a/lib.so"],["lib.so","/b/lib.so"],["copy.so",null]]' "$(pquery --sort dso --format json | jq -c '[.events[].rows[] | [.dso, .detail]]')"
	same $'lib.so 10\nlib.so 8\ncopy.so 6' "$(rows dso -i perf.data -i perf.data)"
	same $':1;[copy.so] 3\n:1;[lib.so] 9' "$(stacks)"
	same 'lib.so 4' "$(rows dso --dso /b/lib.so)"
}

# jitted NAME PID: NAME.data, from lines of SAMPLES FUNCTION.
jitted() {
	local samples function at=$((0x70000))
	mkdir -p "$1/tmp"
	{
		echo "comm pid=$2 : node"
		echo "mmap start=0x70000 length=0x10000 : //anon"
		while read -r samples function; do
			printf '%x 100 %s\n' $at "$function" >&3
			echo "sample ip=$at times=$samples"
			at=$((at + 0x100))
		done
	} 3>"$1/tmp/perf-$2.map" | mkperf script "$1.data"
	pidx build -q "$1.data" --symfs "$1"
}

changes() {
	pquery -i new.data --diff old.data --format json | jq -r '.events[].rows[] | "\(.base_samples) \(.samples) \(.symbol)"' | sort -n
}

test_jit_functions_are_followed_down_their_script() {
	jitted old 10 <<-'EOF'
		1 JS:~ /my app/w.js:1:1
		2 JS:*hot /my app/w.js:2:13
		3 JS:^hot /my app/w.js:2:13
		4 JS:* /my app/w.js:5:9
		5 JS:* /my app/w.js:6:9
		6 JS:* /my app/w.js:7:9
		7 JS:*get size /my app/w.js:20:3
		8 [JIT] block in each@/app/a.rb:4
		9 TRACE_1::a.lua:8
	EOF
	jitted new 20 <<-'EOF'
		1 JS:~ /my app/w.js:1:1
		3 JS:^hot /my app/w.js:3:13
		2 JS:*hot /my app/w.js:3:13
		4 JS:* /my app/w.js:6:9
		6 JS:* /my app/w.js:8:9
		7 JS:*get size /my app/w.js:31:5
		8 [JIT] block in each@/app/a.rb:5
		9 TRACE_1::a.lua:7
	EOF
	same '1 1 JS:~ /my app/w.js:1:1
2 2 JS:*hot /my app/w.js:3:13
3 3 JS:^hot /my app/w.js:3:13
4 4 JS:* /my app/w.js:6:9
5 0 JS:* /my app/w.js:6:9
6 6 JS:* /my app/w.js:8:9
7 7 JS:*get size /my app/w.js:31:5
8 8 [JIT] block in each@/app/a.rb:5
9 9 TRACE_1::a.lua:7' "$(changes)"
	has "$(stacks -i new.data --diff old.data)" ';JS:\*hot /my app/w.js:3:13 2 2$'
}

test_jit_functions_that_only_look_alike_stay_apart() {
	jitted old 10 <<-'EOF'
		1 JS:*run /app/w.js:2:6
		2 JS:* /app/w.js:8:9
		3 JS:*main /app/w.js:20:14
		4 JS:*parse /app/a/util.js:1:15
	EOF
	jitted new 20 <<-'EOF'
		5 JS:*run /app/w.js:5:6
		6 JS:* /app/w.js:9:9
		3 JS:*main /app/w.js:20:14
		7 JS:*parse /app/b/util.js:1:15
	EOF
	same '0 5;0 6;0 7;1 0;2 0;3 3;4 0' "$(changes | cut -d ' ' -f 1,2 | paste -sd ';')"
}

test_jit_functions_are_followed_to_another_folder() {
	jitted old 10 <<<$'1 JS:*f file:///v1/a/util.js:1:9\n2 JS:*f file:///v1/b/util.js:1:9\n3 JS:*g node:fs:7:1'
	jitted new 20 <<<$'2 JS:*f file:///v2/b/util.js:2:9\n1 JS:*f file:///v2/a/util.js:1:9\n3 JS:*g node:fs:7:1'
	same $'1 1 JS:*f file:///v2/a/util.js:1:9\n2 2 JS:*f file:///v2/b/util.js:2:9\n3 3 JS:*g node:fs:7:1' "$(changes)"
}

# injected NAME PID LINE SAMPLES...: one function, compiled into a file for each count.
injected() {
	local samples number=0
	for samples in "${@:4}"; do
		number=$((number + 1))
		cat <<-EOF
			symbol at=0x400 size=0x100 : JS:*hot /w.js:$3:13
			elf id=$1$number : $PWD/jitted-$2-$number.so
			mmap pid=$2 id=$1$number start=0x${number}0000 : $PWD/jitted-$2-$number.so
			comm : node
			sample ip=0x${number}0410 times=$samples
		EOF
	done | mkperf script "$1.data"
	pidx build -q "$1.data"
}

test_compilations_from_perf_inject_are_one_function() {
	injected old 10 1 90 5 5
	injected new 20 2 1 98
	same '100 99 JS:*hot /w.js:2:13' "$(changes)"
	same 'node;JS:*hot /w.js:2:13 100 99' "$(stacks -i new.data --diff old.data)"
	same '[JIT] tid 20 99' "$(rows dso -i new.data --diff old.data)"
}
