# shellcheck shell=bash
# Names from what real linkers and tools make, in recordings that perf makes.

WHOLE=';main;mid;leaf [0-9]+$'

test_linkers_and_layouts() {
	local flags
	for flags in -no-pie -fuse-ld=lld '-fuse-ld=lld -no-pie' -fuse-ld=mold '-fuse-ld=mold -no-pie' -static \
		'-no-pie -Wl,-Ttext-segment=0x7000000' '-no-pie -ffunction-sections -Wl,--unique=.text.leaf,--section-start=.text.leaf=0x9000000'; do
		# shellcheck disable=SC2086
		compile app chain.c $flags
		record -g -- ./app 300
		mostly 80 "$WHOLE" "$(stacks)" || fail "with $flags"
	done
}

split_debug_file() {
	compile app chain.c -g "$@"
	objcopy --only-keep-debug app app.debug
	strip app
	objcopy --add-gnu-debuglink=app.debug app
	mkdir -p kept
	mv app.debug kept
}

test_debug_file_that_appears_after_a_cached_run() {
	local flags
	for flags in -Wl,--build-id -Wl,--build-id=none; do
		split_debug_file $flags
		record -g -- ./app
		mostly 80 '^app \[unknown\]' "$(rows dso,symbol)"
		cp kept/app.debug .
		pidx build -q
		mostly 80 "$WHOLE" "$(stacks)"
		compile app.debug chain.c -g -DLEAF=wrong $flags
		pidx build -q
		mostly 80 '^app \[unknown\]' "$(rows dso,symbol)"
		pidx build -q --symbol-path kept
		mostly 80 "$WHOLE" "$(stacks)"
		rm app.debug perf.data.pidx
	done
}

test_debug_file_alone() {
	split_debug_file
	record -g -- ./app
	rm app
	pidx build -q --symbol-path kept
	mostly 80 "$WHOLE" "$(stacks)"
}

test_an_unsized_symbol_does_not_run_over_a_stripped_one() {
	local start
	[ "$(uname -m)" = x86_64 ] || skip "is written in x86-64 assembly"
	gcc -shared -nostdlib -Wl,--build-id -o lib.so -x assembler - <<-EOF
		.globl shown; .type shown, @function
		shown: test %edi, %edi; jz 1f; ret; 1: inc %eax; ret
		hidden: .rept 40; inc %eax; .endr; ret
	EOF
	start=0x$(nm lib.so | awk '$3 == "shown" { print $1 }')
	strip lib.so
	mkperf script perf.data --arch x86_64 <<-EOF
		mmap id=$(build_id lib.so) start=0x10000 length=0x4000 : $PWD/lib.so
		sample chain=U,$((0x10000 + start + 5)) times=2
		sample chain=U,$((0x10000 + start + 20))
	EOF
	same $'shown 2\n[unknown] 1' "$(rows symbol)"
}

test_mini_debug_info() {
	compile app chain.c
	objcopy --only-keep-debug app mini
	xz mini
	strip app
	objcopy --add-section .gnu_debugdata=mini.xz app
	record -g -- ./app
	mostly 80 "$WHOLE" "$(stacks)"
}

test_rebuilt_after_the_recording() {
	local form
	for form in -g -z; do
		compile app chain.c
		record $form -- ./app
		mostly 80 '^leaf ' "$(rows symbol)"
		compile app chain.c -DLEAF=wrong
		pidx build -q
		mostly 80 '^app \[unknown\]' "$(rows dso,symbol)"
		has "$(findings)" '^mismatch app '
	done
}

test_the_recorded_inode_goes_before_a_namesake() {
	mkdir stale
	compile app chain.c
	compile stale/app chain.c -DLEAF=wrong
	record -z -- ./app
	pidx build -q --symbol-path stale
	mostly 80 '^leaf ' "$(rows symbol)"
	compile stale/app chain.c -g -Wl,--build-id=none
	strip -K main stale/app -o app
	record -- ./app
	pidx build -q --symbol-path stale
	mostly 80 '^leaf ' "$(rows symbol)"
}

test_stripped_copies_hide_nothing() {
	mkdir stripped
	compile app chain.c -g
	record -g -- ./app
	strip app -o stripped/app
	pidx build -q --symbol-path stripped
	mostly 80 "$WHOLE" "$(stacks)"
	objcopy --only-keep-debug app app.debug
	strip -K main app
	objcopy --add-gnu-debuglink=app.debug app
	pidx build -q
	mostly 80 "$WHOLE" "$(stacks)"
}

test_functions_folded_by_the_linker() {
	cat >folded.c <<-EOF
		void one(void) { for (volatile int i = 0; i < 50000000; i++); }
		void other(void) { for (volatile int i = 0; i < 50000000; i++); }
		int main(void) { one(); other(); }
	EOF
	gcc -O0 -ffunction-sections -fuse-ld=lld -Wl,--icf=all,--build-id folded.c -o app
	record -- ./app
	same '["other",["one"]]' "$(pquery --format json | jq -c '.events[0].rows[0] | [.symbol, .aliases]')"
}

test_perf_archive() {
	compile app chain.c
	may_record
	perf record -q -e cpu-clock -g -- ./app
	perf archive >/dev/null || skip "this perf has no archive command"
	rm -r app home/.debug
	mkdir empty
	pidx build -q --symfs empty --symbol-path perf.data.tar.bz2
	mostly 80 "$WHOLE" "$(stacks)"
}

test_vdso() {
	echo '#include <time.h>
		int main(void) { for (int i = 0; i < 100000000; i++) time(0); }' | gcc -xc - -o app
	record -- ./app
	has "$(rows dso,symbol)" '^\[vdso\] [_a-z]*time '
	mkdir empty
	pidx build -q --symfs empty
	lacks "$(rows dso,symbol)" '^\[vdso\] [_a-z]'
}

# The server cannot be told where to listen, so it gets a network that has only loopback.
serve_and_build() {
	local file
	ip link set lo up
	DEBUGINFOD_URLS='' timeout 60 debuginfod -g 0 -t 1 -p 8002 -d "$PWD/database" -F kept >server.log 2>&1 &
	for file in executable debuginfo; do
		curl -sf --retry 10 --retry-all-errors --retry-delay 1 -o fetched "$DEBUGINFOD_URLS/buildid/$1/$file" ||
			{ cat server.log && return 1; }
	done
	pidx build -q -o without.pidx
	pidx build -q --debuginfod
	kill $!
}

test_debuginfod() {
	unshare -rn true || skip "no network namespace can be made here"
	split_debug_file
	record -g --all-user -- ./app
	mv app kept
	refuses 2 'needs servers in .DEBUGINFOD_URLS' pidx build --debuginfod
	export -f serve_and_build
	DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1 unshare -rn bash -ec "serve_and_build $(build_id kept/app)"
	mostly 80 '^app \[unknown\]' "$(rows dso,symbol -i without.pidx)"
	mostly 80 "$WHOLE" "$(stacks)"
}
