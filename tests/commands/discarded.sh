# shellcheck shell=bash
# The lines of functions that the linker removed, or folded into others.

compilers=('gcc -gdwarf-4' 'gcc -gdwarf-5' 'clang -gdwarf-4' 'clang -gdwarf-5')

test_lines_of_removed_functions_go_to_no_other() {
	local compiler linker

	{
		echo 'volatile long sink;'
		echo 'static inline __attribute__((always_inline)) void gone(long n) { sink += n; __asm__(".fill 64, 1, 0x90"); }'
		echo 'void removed(long n) {'
		seq -f 'gone(n + %.0f);' 200
		echo '}'
		echo 'static inline __attribute__((always_inline)) void step(long i) { sink ^= i; }'
		echo '__attribute__((noinline)) void kept(long n) { step(n); }'
	} >app.c
	echo 'void kept(long); int main(int count, char **words) { kept(count); return 0; }' >main.c
	gcc -O1 -c main.c
	for compiler in "${compilers[@]}"; do
		$compiler -O1 -ffunction-sections -c app.c
		for linker in bfd gold lld mold; do
			gcc -fuse-ld=$linker -Wl,--gc-sections app.o main.o -o app
			sample_instructions app kept main
			pidx build -q --symfs /
			same "$compiler $linker kept app.c:206,main,step app.c:205;kept app.c:206" \
				"$compiler $linker $(places | grep -v 'app.c:0' | paste -sd ,)"
		done
	done
}

# twin NAME: a function and the one that it inlines, on two lines.
twin() {
	echo "static inline __attribute__((always_inline)) void $1_step(long i) { sink ^= i * i; }"
	echo "__attribute__((noinline)) ${2-} void $1(long n) { while (n--) $1_step(n); }"
}

# is_one_twin PLACES...: all frames are those of one of them.
is_one_twin() {
	local found

	pidx build -q --symfs /
	found=$(places | grep -v ':0' | paste -sd ,)
	grep -qxF -- "$found" <<<"$(printf '%s\n' "$@")" || fail "no one twin: $found"
}

test_a_folded_function_has_the_name_lines_and_calls_of_one_twin() {
	local compiler linker

	{ echo 'extern volatile long sink;' && twin a; } >a.c
	{ echo 'extern volatile long sink;' && twin b_longer; } >b.c
	{ cat a.c && twin b_longer; } >both.c
	echo 'volatile long sink; void a(long), b_longer(long); int main(int n, char **v) { a(n); b_longer(n); }' >main.c
	gcc -c main.c
	for compiler in "${compilers[@]/gcc/gcc -fno-ipa-icf}"; do
		$compiler -O1 -ffunction-sections -c a.c b.c both.c
		for linker in gold lld mold; do
			echo "with $compiler and $linker"
			gcc -fuse-ld=$linker -Wl,--icf=all a.o b.o main.o -o app
			sample_instructions app a b_longer
			is_one_twin 'a a.c:3,a_step a.c:2;a a.c:3' 'b_longer b.c:3,b_longer_step b.c:2;b_longer b.c:3'
			gcc -fuse-ld=$linker -Wl,--icf=all both.o main.o -o app
			sample_instructions app a b_longer
			is_one_twin 'a both.c:3,a_step both.c:2;a both.c:3' 'b_longer both.c:5,b_longer_step both.c:4;b_longer both.c:5'
		done
	done
}

test_folded_instances_of_a_template_keep_their_own_calls() {
	local linker

	cat >app.cc <<-'EOF'
		volatile long sink;
		struct A { static inline __attribute__((always_inline)) void step(long i) { sink ^= i * i; } };
		struct Bee { static inline __attribute__((always_inline)) void step(long i) { sink ^= i * i; } };
		template <class T> __attribute__((noinline)) void run(long n) { while (n--) T::step(n); }
		int main(int count, char **) { run<A>(count); run<Bee>(count); }
	EOF
	g++ -O1 -g -ffunction-sections -c app.cc
	for linker in gold lld mold; do
		gcc -fuse-ld=$linker -Wl,--icf=all app.o -o app
		sample_instructions app _Z3runI1AEvl _Z3runI3BeeEvl
		is_one_twin 'A::step app.cc:2;run<A> app.cc:4,run<A> app.cc:4' 'Bee::step app.cc:3;run<Bee> app.cc:4,run<Bee> app.cc:4'
	done
}

test_functions_that_gcc_folds_and_mere_aliases() {
	{ echo 'volatile long sink;' && twin a && twin b_longer static; } >folded.c
	sed -i '3s/void a/static &/' folded.c
	echo 'int main(int n, char **v) { a(n); b_longer(n); }' >>folded.c
	gcc -O2 -g folded.c -o app
	sample_instructions app a b_longer
	is_one_twin 'a folded.c:3,a_step folded.c:2;a folded.c:3'
	same '["b_longer"]' "$(pquery --format json | jq -c '.events[0].rows[0].aliases')"
	# Once more, from the cache.
	is_one_twin 'a folded.c:3,a_step folded.c:2;a folded.c:3'

	# An alias is the same function, so perf's choice of a name stands.
	{ echo 'volatile long sink;' && twin a; } >alias.c
	echo 'void longer(long) __attribute__((alias("a"))); int main(int n, char **v) { a(n); }' >>alias.c
	gcc -O2 -g alias.c -o app
	sample_instructions app a
	is_one_twin 'a_step alias.c:2;longer alias.c:3,longer alias.c:3'
}
