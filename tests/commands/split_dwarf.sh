# shellcheck shell=bash
# Inlined frames from .dwo and .dwp files.

# make_app COMPILER...: of two units, so that the second has its own offsets into shared tables.
make_app() {
	[ -e second.c ] || cat >second.c <<-'EOF'
		extern volatile long sink;
		static inline __attribute__((always_inline)) void step(long i) { sink += i * i; }
		void leaf(long n) { step(n); }
		void other(long n) { while (n--) step(sink); }
	EOF
	cat >first.c <<-'EOF'
		volatile long sink;
		void leaf(long);
		static inline __attribute__((always_inline)) void add(long i) { sink ^= i * 3; }
		void fill(long n) { add(n); }
		int main(int count, char **words) { leaf(count); fill(count); return 0; }
	EOF
	"$@" -O2 -g -ffunction-sections -c first.c second.c
	gcc first.o second.o -o app
}

# inlined [OPTION]...: builds the index, and gives the chains that have inlined frames.
inlined() {
	pidx build -q "$@"
	places | sed -n '/:0/d; /;/p' | paste -sd ,
}

right='add first.c:3;fill first.c:4,step second.c:2;leaf second.c:3'

test_every_form_of_split_dwarf() {
	local compiler packer

	for compiler in {gcc,clang}\ -gdwarf-{4,5}; do
		echo "with $compiler"
		# shellcheck disable=SC2086
		make_app $compiler -gsplit-dwarf
		sample_instructions app leaf fill
		same "$right" "$(inlined --symbol-path app)"
		mkdir -p kept
		for packer in llvm-dwp dwp; do
			# GNU's knows no DWARF 5, and llvm's does not end on gcc's.
			[[ $compiler == *4 || "$packer $compiler" == 'llvm-dwp clang'* ]] || continue
			$packer first.dwo second.dwo -o app.dwp
			mv ./*.dwo kept
			same "$packer $right" "$packer $(inlined --symbol-path app)"
			mv kept/*.dwo .
			rm app.dwp
		done
		rm ./*.dwo
	done
	make_app clang -gsplit-dwarf=single
	sample_instructions app leaf fill
	same "$right" "$(inlined --symbol-path app)"
	make_app gcc -gsplit-dwarf -gz -fdebug-types-section -fdebug-prefix-map="$PWD=."
	sample_instructions app leaf fill
	same "$right" "$(inlined --symfs /)"
}

test_split_files_under_a_root_and_in_a_symbol_path() {
	make_app gcc -gdwarf-4 -gsplit-dwarf
	sample_instructions app leaf fill
	mkdir -p "root$PWD" anywhere/deep
	cp app "root$PWD"
	same '' "$(inlined --symfs root)"
	has "$(pidx health --format json)" 'no .dwo or .dwp file of this build'
	cp ./*.dwo "root$PWD"
	same "$right" "$(inlined --symfs root)"
	rm "root$PWD"/*.dwo
	dwp -e app -o "root$PWD/app.dwp"
	same "$right" "$(inlined --symfs root)"
	mv "root$PWD/app.dwp" renamed.dwp
	same "$right" "$(inlined --symfs root --symbol-path renamed.dwp)"
	mv ./*.dwo anywhere/deep
	same "$right" "$(inlined --symfs root --symbol-path anywhere)"
	tar czf split.tgz anywhere
	same "$right" "$(inlined --symfs root --symbol-path split.tgz)"
}

test_split_files_of_another_build_are_not_used() {
	local compiler edit

	# gcc keeps a unit's id after the second edit, and clang after the third.
	for compiler in gcc clang; do
		for edit in s/step/stride/ 's/i \* i/i * i * i + 77/' '1i /* a new line */'; do
			rm -f second.c
			make_app $compiler -gsplit-dwarf
			touch -d '2 minutes ago' first.c second.c
			touch -d '1 minute ago' app ./*.dwo
			sample_instructions app leaf fill
			sed -i "$edit" second.c
			$compiler -O2 -g -ffunction-sections -gsplit-dwarf -c second.c
			same "$compiler $edit: ${right%,*}" "$compiler $edit: $(inlined --symbol-path app)"
			has "$(places)" '^leaf second.c:2$'
		done
	done
}

test_split_files_that_turn_up_later_are_used() {
	local late

	make_app gcc -gdwarf-4 -gsplit-dwarf
	sample_instructions app leaf fill
	mkdir -p "root$PWD"
	cp app "root$PWD"
	dwp -e app
	for late in app.dwp '*.dwo'; do
		same '' "$(inlined --symfs root)"
		# shellcheck disable=SC2086
		cp $late "root$PWD"
		same "$right" "$(places | grep ';' | paste -sd ,)"
		rm "root$PWD"/*.dw?
	done
}
