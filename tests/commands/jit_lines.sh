# shellcheck shell=bash
# The source lines of JIT code, from a jitdump and from the files of perf inject.

# jit_recording: with the samples on standard input.
jit_recording() {
	printf 'first\nsecond\nthird\n' >script.x
	touch -d '1 minute ago' script.x
	python3 "$TESTS/programs/jit_lines.py" jit-4000001.dump "$PWD/script.x"
	mkperf script perf.data --arch x86_64 <<-EOF
		event clockid=1 : cpu-clock
		mmap t=10 pid=4000001 start=0x1000 : $PWD/jit-4000001.dump
		mmap t=20 start=0x70000 length=0x10000 : //anon
		$(cat)
	EOF
}

test_lines_of_a_jitdump_follow_code_that_moves() {
	jit_recording <<-EOF
		sample t=200 chain=U,0x7000f times=5
		sample t=300 chain=U,0x70010,0x70010 times=2
		sample t=600 chain=U,0x7081f
	EOF
	pidx build -q --symbol-path jit-4000001.dump
	same $'loop script.x:2 5\nloop script.x:3 3' "$(rows symbol,srcline)"
	has "$(places)" '^loop script.x:3;loop script.x:2$'
	has "$(pquery --annotate loop)" '62.50% +5 +2 +second'
	has "$(pquery --export pprof | gzip -d | tr -d '\0')" script.x
	pidx build -q --symbol-path jit-4000001.dump --no-lines
	same '??:0 8' "$(rows srcline)"
}

test_instructions_of_a_jitdump_are_annotated() {
	jit_recording <<<'sample t=200 chain=U,0x70011'
	pidx build -q --symbol-path jit-4000001.dump
	has "$(pquery --annotate loop)" '100.00% +1 +70011: +nop +# script.x:3$'
}

test_lines_of_the_files_of_perf_inject() {
	jit_recording <<-EOF
		sample t=200 chain=U,0x7000f times=5
		sample t=300 chain=U,0x70010 times=2
	EOF
	perf inject --jit -i perf.data -o injected.data
	pidx build -q injected.data --symfs /
	has "$(rows dso -i injected.data)" '^jitted-4000001-1.so 7$'
	same $'loop script.x:2 5\nloop script.x:3 2' "$(rows symbol,srcline -i injected.data)"
}

test_lines_of_node() {
	printf '\nexports.mix = (a, i) => (a * 31 + i) %% 1000003;\n' >lib.js
	printf '%s\n' 'const { mix } = require("./lib.js");' '' '' \
		'function hot(n) { let a = 1; for (let i = 0; i < n; i++) a = mix(a, i); return a; }' \
		'for (let k = 0; k < 200; k++) hot(300000);' >hot.js
	record -k mono -F 1000 -- node --perf-prof --always-sparkplug hot.js
	rows symbol,srcline | sed -n 's/^[A-Za-z]*:[^ ]*hot [^ ]* //p' >lines
	mostly 70 '^(hot.js:4|lib.js:2) ' "$(cat lines)"
	lacks "$(cat lines)" '^(hot.js:[^4]|lib.js:[^2])'
	has "$(cat lines)" '^lib.js:2 '
}
