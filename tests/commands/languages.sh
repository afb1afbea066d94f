# shellcheck shell=bash
# The names and lines of programs in other languages than C.

go_source() {
	cat >main.go <<-'EOF'
		package main

		var sink uint64

		func step(i uint64) { sink += i * i }

		func twice(i uint64) { step(i) }

		//go:noinline
		func leaf(n uint64) { for i := uint64(0); i < n; i++ { twice(i) } }

		func main() { leaf(sink) }
	EOF
}

# perf.data was made for `app` while that had its symbols.
names_of_go() {
	"${STRIP:-strip}" app
	pidx build -q --symfs /
	same main.leaf "$(rows symbol | cut -d ' ' -f 1)"
	same 'main.leaf main.go:10,main.step main.go:5;main.twice main.go:7;main.leaf main.go:10' \
		"$(places | grep -v '^main.twice' | paste -sd ,)"
}

test_stripped_go_has_names_lines_and_inlined_frames() {
	go_source
	go build -o app main.go
	sample_instructions app main.leaf
	cp app whole
	names_of_go
	llvm-objcopy --strip-sections whole app
	STRIP=true names_of_go
	# Without DWARF, but with symbols.
	go build -ldflags=-w -o app main.go
	sample_instructions app main.leaf
	STRIP=true names_of_go
}

# lld leaves zeroes for the loader to fill in, and merges the table's section into another.
test_stripped_go_from_an_external_linker() {
	go_source
	CGO_ENABLED=1 go build -buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld' -o app main.go
	sample_instructions app main.leaf
	names_of_go
}

test_a_static_cxx_function_is_one_with_its_inlined_copies() {
	cat >app.cc <<-'EOF'
		volatile long sink;
		static inline __attribute__((always_inline)) void hot(long n) { while (n--) sink += n; }
		static inline __attribute__((always_inline)) void hot(int n) { while (n--) sink ^= n; }
		namespace { struct Cart { inline __attribute__((always_inline)) void add(long n) { while (n--) sink -= n; } }; }
		void (*volatile called)(long) = hot;
		void (Cart::*volatile member)(long) __attribute__((used)) = &Cart::add;
		int main(int count, char **) { hot(sink); hot(count); Cart().add(sink); }
	EOF
	g++ -O1 -g app.cc -o app
	sample_instructions app main
	pidx build -q --symfs / -o inlined.pidx
	sample_instructions app main _ZL3hotl _ZN12_GLOBAL__N_14Cart3addEl
	for _ in cold cached; do
		pidx build -q --symfs /
		for inputs in '' '-i inlined.pidx -i perf.data.pidx'; do
			# shellcheck disable=SC2086
			same $'(anonymous namespace)::Cart::add app.cc:4\nhot app.cc:2\nhot app.cc:3\nmain app.cc:7' \
				"$(rows symbol,srcline --inline $inputs | sed 's/ [0-9]*$//' | sort)"
		done
	done
}

test_ocaml_names() {
	echo 'let[@inline never] ( +++ ) a b = a * b + 1
		let () = print_int (Array.length Sys.argv +++ 2)' >shop.ml
	ocamlopt shop.ml -o app
	# shellcheck disable=SC2046
	sample_instructions app $(nm app | grep -o 'camlShop.*2b_[0-9]*$') caml_alloc_string
	pidx build -q --symfs /
	same $'Shop.+++\ncaml_alloc_string' "$(rows symbol | sed -E 's/(_[0-9]+)? [0-9]+$//' | sort)"
}

test_d_names() {
	echo 'module shop; long total(long n) { return n * 2; } long total(int n) { return n; } int count() { return 1; }' >shop.d
	gdc -fno-druntime -shared -fPIC shop.d -o app
	sample_instructions app _D4shop5totalFlZl _D4shop5totalFiZl _D4shop5countFZi
	pidx build -q --symfs /
	same $'shop.count\nshop.total(int)\nshop.total(long)' "$(rows symbol | cut -d ' ' -f 1 | sort)"
}

test_ada_names_beside_c_names_that_look_alike() {
	echo 'package Shop is procedure Buy (N : in out Integer); procedure Buy (N : in out Float);
		function "+" (A, B : Boolean) return Boolean; end Shop;' >shop.ads
	echo 'package body Shop is
		procedure Buy (N : in out Integer) is begin N := N + 1; end;
		procedure Buy (N : in out Float) is begin N := 1.0; end;
		function "+" (A, B : Boolean) return Boolean is (A or B); end Shop;' >shop.adb
	echo 'void list__add(void) {}' >list.c
	gcc -c -fPIC shop.adb list.c
	gcc -shared shop.o list.o -o app
	sample_instructions app shop__buy shop__buy__2 shop__Oadd list__add
	pidx build -q --symfs /
	same $'list__add\nshop."+"\nshop.buy\nshop.buy__2' "$(rows symbol | cut -d ' ' -f 1 | sort)"

	echo 'int list_E;' >>list.c
	gcc -shared -fPIC list.c -o app
	sample_instructions app list__add
	pidx build -q --symfs /
	same list__add "$(rows symbol | cut -d ' ' -f 1)"
}
