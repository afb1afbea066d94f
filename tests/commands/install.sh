# shellcheck shell=bash
# What `make install` leaves: files, library, manual pages and completions.

source_make() {
	! grep -q '__[a-z]*san_' "$BUILD/pquery" || skip "a build with a sanitizer is not installed"
	MAKEFLAGS='' flock "$BUILD" make -s -C "$TESTS/.." BUILD="$BUILD" "$@"
}

install_here() {
	source_make install PREFIX="$PWD/usr"
	PATH=$PWD/usr/bin:$PATH
}

dynamic_symbols() {
	nm -D --format=just-symbols --without-symbol-versions "$@" | sort
}

# A line for each option of a command's help, with its spellings: `-j|--jobs`.
options_of() {
	"$1" --help | sed '/^Examples:/,$d' | grep -oP '^ {2,4}\K(-\w, )?--[a-z][a-z-]*' | sed 's/, /|/' | sort -u
}

completions() {
	usr/share/pidx/complete "$@" | sort | paste -sd ' '
}

# type_into SHELL LINE...: types the lines, with their tabs, into that shell on a terminal.
type_into() {
	local shell="bash --noprofile --rcfile $HOME/.bashrc -i"

	echo 'source /usr/share/bash-completion/bash_completion' >"$HOME/.bashrc"
	echo "fpath=($PWD/usr/share/zsh/site-functions \$fpath); autoload compinit; compinit -u -D" >"$HOME/.zshrc"
	[ "$1" = bash ] || shell='zsh -d -i'
	printf '%b\n' "${@:2}" exit | TERM=dumb XDG_DATA_DIRS=$PWD/usr/share timeout 60 script -qc "$shell" /dev/null
}

test_uninstall_removes_what_install_staged() {
	umask 077
	source_make install DESTDIR="$PWD/a stage" PREFIX=/opt/p
	cd 'a stage' || return
	same ./opt/p "$(find . -mindepth 2 -maxdepth 2)"
	same '' "$(find opt/p ! -perm -o=r; exits 1 grep -rlF "$PWD" .)"
	same /opt/p/lib "$(PKG_CONFIG_PATH=opt/p/lib/pkgconfig pkg-config --variable=libdir pidx)"
	for command in opt/p/bin/*; do
		same "${command##*/} $(PKG_CONFIG_PATH=opt/p/lib/pkgconfig pkg-config --modversion pidx)" "$("$command" --version)"
	done
	touch opt/p/bin/other
	source_make uninstall DESTDIR="$PWD" PREFIX=/opt/p
	same ./opt/p/bin/other "$(find . ! -type d -o -name pidx)"
}

test_binaries_are_hardened() {
	install_here
	for file in usr/bin/* usr/lib/libpidx.so; do
		headers=$(readelf -Whld "$file")
		has "$headers" 'Type: +DYN'
		has "$headers" GNU_RELRO
		has "$headers" BIND_NOW
		has "$headers" 'GNU_STACK.* RW  '
		lacks "$headers" 'TEXTREL|RPATH|RUNPATH'
		has "$(dynamic_symbols -u "$file")" '^__stack_chk_fail$'
		has "$(dynamic_symbols -u "$file")" '^__v?snprintf_chk$'
	done
}

test_pquery_starts_without_the_libraries_of_a_build() {
	has "$(ldd "$BUILD/pquery")" liblmdb
	lacks "$(ldd "$BUILD/pquery")" 'lib(pidx|elf|dw|zstd|lzma|unwind|archive|debuginfod|capstone)\b'
}

test_library_exports_its_headers_and_nothing_else() {
	install_here
	declared=$(cat usr/include/pidx/*.h | grep -P '^(?!static|typedef)\w' | grep -oP '\bpidx_\w+(?=\()' | sort)
	same "$declared" "$(dynamic_symbols --defined-only usr/lib/libpidx.so)"
	for header in usr/include/pidx/*.h; do
		gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -Iusr/include -fsyntax-only -xc "$header"
	done
}

test_library_never_prints_or_exits() {
	local loud='std(out|err)|v?d?printf|puts|putchar|perror|psignal|v?(err|warn)x?|error(_at_line)?|v?syslog'
	local fatal='_?_?exit|_Exit|quick_exit|abort|__assert_fail|raise|kill|signal|sigaction'
	local pattern="^(__)?($loud|$fatal)(_chk)?\$"

	has "$(dynamic_symbols -u "$BUILD/pidx")" "$pattern"
	# A child process that runs a parser in isolation must end by itself.
	same 'isolated.o _exit
isolated.o signal' "$(nm -A -u "$BUILD"/libpidx-{query,build}.a | sed -E 's/^[^:]*:([^:]*):.* /\1 /' |
		PATTERN=$pattern awk '$2 ~ ENVIRON["PATTERN"]')"
}

test_client_of_the_manual() {
	install_here
	awk 'BEGIN { split("top.c columns.c", names) } /^```/ { file = /c$/ ? names[++n] : ""; next } file { print >file }' "$TESTS/../docs/api.md"
	for client in top columns; do
		# shellcheck disable=SC2046
		gcc -Wall -Wextra -Werror $client.c -o $client $(PKG_CONFIG_PATH=usr/lib/pkgconfig pkg-config --cflags --libs pidx)
	done
	has "$(readelf -d top)" 'NEEDED.*\[libpidx\.so\.[0-9]+\]'
	mkperf example .
	export LD_LIBRARY_PATH=$PWD/usr/lib
	same 'cycles 450 __random
cycles 400 vfprintf
cycles 150 do_my_sprintf' "$(./top perf.data 2>&1)"
	refuses 1 '^missing: .*No such file' ./top missing
	mkperf random many.data --samples 5000 --functions 600
	pidx build -q many.data 2>/dev/null
	same "$(pquery -i many.data --sort addr,tid --stats pid --format json |
		jq -r '.events[0].rows | select(length > 256) | "tid: \(map(.tid) | join(" "))", "count: \(map(.stats.count) | join(" "))"')" \
		"$(./columns many.data.pidx addr,tid pid | grep -E '^(tid|count):')"
	{ printf '#include <pidx/%s.h>\n' build cache output; echo 'int main() { pidx_index_close(nullptr); }'; } >client.cc
	g++ -Wall -Wextra -Werror -Iusr/include client.cc -Lusr/lib -lpidx
	./a.out
}

test_manual_pages_describe_every_option() {
	install_here
	for command in $(cd usr/bin && echo *); do
		page=$(MANWIDTH=200 MANPATH=usr/share/man man --warnings --no-hyphenation "$command" 2>warnings)
		same '' "$(cat warnings)"
		has "$(lexgrog "usr/share/man/man1/$command.1")" "\"$command - [a-z]"
		# Markdown that was not understood, apart from the branches of trees.
		lacks "$(grep -vE '^[ |]*\|(--| {10}|$)' <<<"$page")" '\]\(|\\\||^ *\|| \|$|^ *: '
		# OPTIONS is made from the same table as the help, so only the rest counts.
		description=$(sed -n '/^DESCRIPTION/,$p' <<<"$page")
		options=$(options_of "$command")
		for option in $options; do
			has "$(sed -n '/^OPTIONS/,/^EXAMPLES/p' <<<"$page")" "^ +${option/|/, }(\$|[[ ])"
			[[ $option =~ --(help|version|input)$ ]] || has "$description" "(^|[^a-z-])($option)(\$|[^a-z-])"
		done
	done
}

test_completion_of_options_and_choices() {
	install_here
	for command in $(cd usr/bin && echo *); do
		offered=$(for subcommand in $(completions "$command" ''); do
			usr/share/pidx/complete "$command" "$subcommand" -
		done; usr/share/pidx/complete "$command" -)
		same "$({ options_of "$command" | tr '|' '\n'; printf '%s\n' --help --version; } | sort -u)" "$(sort -u <<<"$offered")"
	done
	same 'build cache health info record verify' "$(completions pidx '')"
	same '--format --help --input -h -i' "$(completions pidx info -)"
	same '--help --input -h -i' "$(completions pidx verify -)"
	same '--symbol-path --symfs' "$(completions pidx build --sy)"
	same 'clear list prune' "$(completions pidx cache '')"
	same 'libunwind rules' "$(completions pidx build --unwinder '')"
	same 'text tsv' "$(completions pquery --format t)"
	same '--timeline=thread --timeline=tid --timeline=time' "$(completions pquery --timeline=t)"
	same 'dso,srcfile dso,srcline dso,symbol' "$(completions pquery --sort dso,s)"
}

test_completion_from_the_index() {
	install_here
	with_app <<-EOF
		event : cycles
		event : instructions
		sample chain=U,0x10610,0x10510,0x10410
		fork pid=21 parent=10
		comm : worker
		sample event=1 chain=U,0x10410
	EOF
	pidx build -q
	same '10 21' "$(completions pquery --pid '')"
	same '--pid=10,21' "$(completions pquery --pid=10,2)"
	same 'cycles instructions' "$(completions pquery -e '')"
	same 'app worker' "$(completions pquery --comm '')"
	same 'leaf main' "$(completions pquery --symbol '')"
	same 'main mid' "$(completions pquery --callers m)"
	same 'period pid' "$(completions pquery --weight p)"
	same 'tid' "$(completions pquery --stats t)"
	same 'comm,event' "$(completions pquery --sort comm,e)"
	same 'event' "$(completions pquery --timeline e)"
	same 'pid < 3 && !(event' "$(completions pquery --where 'pid < 3 && !(e')"
	same '' "$(completions pquery --where 'pid < e')"
	same 'instructions/cycles' "$(completions pquery --ratio instructions/c)"
	mv perf.data.pidx "$HOME/an index"
	# shellcheck disable=SC2088
	same app "$(completions pquery -i '~/an\ index' --dso '')"
}

test_completion_never_builds() {
	install_here
	mkperf example .
	same '' "$(completions pquery --pid '')"
	cp perf.data recording.pidx
	same '' "$(completions pquery -i recording.pidx --pid '')"
	same ./recording.pidx "$(find . -name '*.pidx')"
	pidx build -q
	cp perf.data.pidx stale
	mkperf random perf.data
	same 4667 "$(completions pquery --pid '')"
	cmp stale perf.data.pidx
}

# Each name is completed from its start, and pquery must then get it as one word, unchanged.
check_shell() {
	# shellcheck disable=SC2016
	local names=('a$(touch hit)' 'b`touch hit`' 'c;touch hit' "d';touch hit;'" 'e" !! * ~ >hit' 'std::f<a, b>' '-g=1 &') i

	install_here
	{
		for i in "${!names[@]}"; do
			echo "symbol at=$((0x400 + 16 * i)) size=16 : ${names[i]}"
		done
		printf '%s\n' $'symbol at=0x500 size=16 : h\033[2J' "elf id=app : $PWD/app" 'exec pid=10 : app' \
			"mmap id=app start=0x10000 : $PWD/app" 'sample ip=0x10500'
		for i in "${!names[@]}"; do
			echo "sample ip=$((0x10400 + 16 * i))"
		done
	} | mkperf script perf.data
	pidx build -q
	local ask='pquery --format json' keep='>>answers'

	type_into "$1" "$ask --symbol "{a,b,c,d,e,std::,-g=}"\\t $keep" "$ask --symbol="{c,'c\\;touch\0134'}"\\t $keep" \
		"$ask --symbol "{\',\"}"c\\t $keep" "$ask --input=perf.data.p\\t --symb\\t a\\t $keep"
	same "$(printf '%s\n' "${names[@]}" "${names[2]}"{,,,} "${names[0]}")" "$(jq -r '.events[].rows[].symbol' answers)"
	# Within quotes a name is completed or left alone. Control-U then drops the line.
	type_into "$1" "$ask --symbol "{\',\"}{a,b,d,e}'\t\025'
	[ ! -e hit ] || fail 'a name was run'
	same '' "$(completions pquery --symbol h)"
}

test_bash_completes_names_as_inert_text() {
	check_shell bash
}

test_zsh_completes_names_as_inert_text() {
	check_shell zsh
}

# The libraries' headers are the system's. Those of glibc must not be found beside them.
test_the_source_compiles_with_musl() {
	! grep -q '__[a-z]*san_' "$BUILD/pquery" || skip "the build without sanitizers runs this"
	mkdir include
	dpkg -L libc6-dev | sed -n 's|^/usr/include/\([^/]*\)$|\1|p' >of_glibc
	find /usr/include -mindepth 1 -maxdepth 1 -printf '%f\n' | grep -vxFf of_glibc | xargs -I '{}' ln -s '/usr/include/{}' include
	ln -sf "/usr/include/$(gcc -dumpmachine)"/{asm,libunwind*.h} include
	mkdir only_in_debians_musl
	echo '#error' >only_in_debians_musl/fts.h
	find "$TESTS/../src" -name '*.c' -print0 | xargs -0 musl-gcc -fsyntax-only -std=gnu17 -D_GNU_SOURCE -Wall -Werror \
		-I"$TESTS/../include" -I"$TESTS/../src" -Ionly_in_debians_musl -idirafter include
}

test_packages_are_named_for_other_systems() {
	local system package

	for system in 'fedora:dnf install.* lmdb-devel' 'arch:pacman -S.* lmdb' 'alpine:apk add.* linux-headers.* lmdb-dev'; do
		echo "ID=${system%%:*}" >os-release
		has "$(OS_RELEASE=./os-release "$TESTS/../tools/packages" build 2>&1)" "${system#*:}"
	done
	for package in $(for group in build demo test; do "$TESTS/../tools/packages" --list $group; done); do
		has "$(cat "$TESTS/../tools/package-names")" "^$(sed -E 's/\+/[+]/g; s/-[0-9]+//' <<<"$package") "
	done
}
