# shellcheck shell=bash
# tests/run itself: a failure fails its test, wherever the shell would drop its status.

# verdicts: runs the tests on standard input, and prints what became of each that did not pass.
verdicts() {
	mkdir commands
	cp "$TESTS"/{run,helpers.sh} .
	cat >commands/sample.sh
	# A pquery that gives the right answer, and then the status that it is told.
	mkdir build
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho right; exit $1\n' >build/pquery
	chmod +x build/pquery
	exits 1 ./run build sample >report
	sed -En 's/^(not ok|skip) sample:test_([a-z_]*).*/\1 \2/p; $p' report
}

test_a_status_is_never_lost() {
	verdicts >found <<-'EOF'
		test_and() { pquery 99 && true; true; }
		test_argument() { same right "$(sh -c 'echo right; exit 99')"; }
		test_background() { pquery 99 & wait; }
		test_condition() { if pquery 1; then true; fi; }
		test_early_in_a_pipe() { has "$(env pquery 99 | cat)" right; }
		test_negated() { ! pquery 99; }
		test_or() { same right "$(pquery 99)" || fail why; }
		test_or_true() { pquery 1 || true; }
		test_process_substitution() { cat <(env pquery 99); }
		test_then_skipped() { lacks "$(pquery 99)" wrong; skip 'for a reason'; }
		test_wrong_alternative() { if may_exit 1 env pquery 99; then true; fi; }
		test_wrong_refusal() { refuses 1 why sh -c 'echo why >&2; exit 99'; }
		test_wrong_status() { exits 1 pquery 0 || true; }
		test_skipped() { skip 'for a reason'; }
		test_sound() { same right "$(pquery 0)"; same right "$(exits 1 pquery 1)"; may_exit 1 pquery 1 || may_exit 1 pquery 0; }
	EOF
	same $'skip skipped\n1 passed, 13 failed, 1 skipped' "$(grep -v '^not ok' found)"
	lacks "$(cat found)" sound
}

test_a_report_of_a_sanitizer_fails_a_test_that_expects_a_failure() {
	gcc -fsanitize=undefined -fno-sanitize-recover -o overflow -x c - <<<'int main(int argc, char **argv) { return argc + 2147483647; }'
	verdicts >found <<<"test_overflow() { exits 99 $PWD/overflow; }"
	same $'not ok overflow\n0 passed, 1 failed' "$(cat found)"
	has "$(cat report)" 'signed integer overflow'
}
