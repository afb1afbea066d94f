# shellcheck shell=bash
# Where names come from, and when a file is refused.

# A recording of /opt/app, whose file is written to the given path.
remote_app() {
	mkperf script perf.data "${@:2}" <<-EOF
		symbol at=0x400 size=0x100 : right
		elf id=app : $1
		buildid id=app : /opt/app
		mmap start=0x10000 : /opt/app
		sample chain=U,0x10410
	EOF
}

# other_build PATH [FIELD]
other_build() {
	printf 'symbol at=0x400 size=0x100 : wrong\nelf %s : %s\n' "${2-id=other}" "$1" | mkperf script unused.data
}

name_with() {
	pidx build -q "$@" 2>/dev/null
	rows symbol -i perf.data.pidx
}

test_foreign_elf_of_each_class_and_order() {
	local form
	for form in '' --32-bit --big-endian '--big-endian --32-bit'; do
		# shellcheck disable=SC2086
		remote_app root/opt/app $form
		same 'right 1' "$(name_with --symfs root)"
	done
}

test_tracepoints_do_not_hide_samples_without_names() {
	with_app <<-EOF
		event : cpu-clock
		event type=2 config=7 : sys:call
		sample event=1 ip=0x10610 times=200
		sample event=0 ip=0x10610 times=3
		sample event=0 ip=0x7
	EOF
	has "$(pidx build --symfs / 2>&1)" 'incomplete: 25% of the samples other than tracepoints have no function name'
}

test_another_build_is_refused() {
	remote_app elsewhere/app
	other_build root/opt/app
	has "$(pidx build --symfs root 2>&1)" 'incomplete: 100% of the samples have no function name, the largest share in app'
	same '[unknown] 1' "$(rows symbol)"
	same 'mismatch app 1' "$(findings)"
	has "$(pidx health)" "tried root/opt/app: build-id mismatch: it has $(build_id root/opt/app), not $(build_id elsewhere/app)"
	same 'right 1' "$(name_with --symfs root --symbol-path elsewhere)"
}

test_build_id_caches() {
	local id folder
	remote_app app
	id=$(build_id app)
	folder=.build-id/${id:0:2}/${id:2}
	install -D app "cache/$folder/elf"
	same 'right 1' "$(name_with --buildid-dir cache)"
	install -D app "root/usr/lib/debug/$folder.debug"
	same 'right 1' "$(name_with --symfs root)"
	install -D app "old/$folder"
	same 'right 1' "$(name_with --buildid-dir old)"
	same '[unknown] 1' "$(name_with)"
	mv cache home/.debug
	same 'right 1' "$(name_with)"
}

test_symbol_path_in_any_layout() {
	local id
	remote_app 'some folder/deep/any name.bin'
	other_build 'some folder/app'
	same 'right 1' "$(name_with --symbol-path 'some folder')"
	id=$(build_id 'some folder/deep/any name.bin')
	install -D 'some folder/deep/any name.bin' "packed/opt/app/$id/elf"
	tar -C packed -cjf archive.tar.bz2 opt --transform 's|^opt|../opt|' -P
	rm -r packed 'some folder'
	same 'right 1' "$(name_with --symbol-path archive.tar.bz2)"
	[ ! -e ../opt ] && [ ! -e opt ]
}

test_without_a_build_id_the_user_is_believed() {
	remote_app root/opt/app --zstd 1 --unfinished
	same 'right 1' "$(name_with --symfs root)"
	has "$(findings)" '^unverified app 1$'
	other_build root/old/app
	same 'right 1' "$(name_with --symbol-path root)"
	mv root/opt root/new
	same '[unknown] 1' "$(name_with --symbol-path root)"
	has "$(pidx health)" 'one of several builds of that name'
}

test_symfs_is_a_closed_world() {
	local id
	remote_app "$PWD/outside/app"
	id=$(build_id outside/app)
	install -D outside/app "home/.debug/.build-id/${id:0:2}/${id:2}/elf"
	same 'right 1' "$(name_with)"
	mkdir -p root/opt
	same '[unknown] 1' "$(name_with --symfs root)"
	ln -s "$PWD/outside/app" root/opt/app
	same '[unknown] 1' "$(name_with --symfs root)"
	ln -sf ../../outside/app root/opt/app
	same '[unknown] 1' "$(name_with --symfs root)"
	install -D outside/app root/outside/app
	same 'right 1' "$(name_with --symfs root)"
	ln -sf /outside/app root/opt/app
	same 'right 1' "$(name_with --symfs root)"
	printf 'mmap id=app start=0x10000 : /../home/../outside/app\nsample chain=U,0x10410\n' | mkperf script perf.data
	rm root/outside/app
	same '[unknown] 1' "$(name_with --symfs root)"
}

test_a_fifo_or_a_loop_at_the_path_does_not_hang() {
	remote_app unused
	mkdir -p root/opt
	mkfifo root/opt/app
	same '[unknown] 1' "$(name_with --symfs root)"
	rm root/opt/app
	ln -s app root/opt/app
	same '[unknown] 1' "$(name_with --symfs root)"
}

test_deleted_file_is_found_by_its_build_id() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : right
		elf id=app : $PWD/copies/saved
		mmap id=app start=0x10000 : /opt/app (deleted)
		sample chain=U,0x10410
	EOF
	pidx build -q --symbol-path copies
	same 'app (deleted) right 1' "$(rows dso,symbol)"
}

test_one_path_for_two_files() {
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : newer
		elf id=app : root/opt/app
		buildid id=app : /opt/app
		mmap pid=1 inode=5 start=0x10000 : /opt/app
		sample chain=U,0x10410 times=2
		mmap pid=2 inode=6 start=0x10000 : /opt/app
		sample chain=U,0x10410
	EOF
	pidx build -q --symfs root
	same $'1 [unknown] 2\n2 newer 1' "$(rows pid,symbol)"
}

test_aliases_labels_and_markers() {
	mkperf script perf.data --32-bit --arch armv7l <<-EOF
		symbol at=0x401 size=0x10 weak : weak_one
		symbol at=0x401 size=0x10 local : local_one
		symbol at=0x401 size=0x10 : __underscored
		symbol at=0x401 size=0x10 : short
		symbol at=0x401 size=0x10 : the_chosen
		symbol at=0x400 label : unsized_and_longest
		symbol at=0x404 label local : \$d
		symbol at=0x408 label : within
		symbol at=0x500 label : open_ended
		symbol at=0x520 label local : \$t.1
		symbol at=0x600 label : last
		elf id=app machine=40 text=0x300 : $PWD/app
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10400 times=4
		sample chain=U,0x1040c times=4
		sample chain=U,0x105fe times=4
		sample chain=U,0x106fe times=3
		sample chain=U,0x10410
		sample chain=U,0x10700
	EOF
	same 'the_chosen 8
open_ended 4
last 3
[unknown] 2' "$(rows symbol)"
	same '__underscored local_one short unsized_and_longest weak_one' \
		"$(pquery --format json | jq -r '.events[0].rows[0].aliases | sort | join(" ")')"
}

test_demangling() {
	local name count=0
	for name in _ZN2ns4onlyEi _ZN2ns4overEi _ZN2ns4overEd _ZN2ns3hotEv _ZN2ns3hotEv.cold \
		_ZN4core3ptr13drop_in_place17h0123456789abcdefE _RNvCs1234_7mycrate4work twin twin; do
		echo "symbol at=$((0x400 + 16 * ++count)) size=16 local : $name"
		echo "sample chain=U,$((0x10400 + 16 * count)) times=$((20 - count))"
	done | { echo "mmap t=1 id=app start=0x10000 : $PWD/app" && cat && echo "elf id=app : $PWD/app"; } | mkperf script perf.data
	same 'ns::only 19
ns::over(int) 18
ns::over(double) 17
ns::hot 16
ns::hot [clone .cold] 15
core::ptr::drop_in_place 14
mycrate::work 13
twin 12
twin 11' "$(rows symbol)"
	has "$(rows symbol --demangle full)" '^ns::only\(int\) 19$'
	has "$(rows symbol --demangle none)" '^_RNvCs1234_7mycrate4work 13$'
	has "$(pquery)" 'twin  \(.*/app:0x490\)$'
}

# The names of the places that main calls.
stub_names() {
	local offset address size
	read -r offset address size < <(readelf -lW "$1" | awk '$1 == "LOAD" && / E / { print $2, $3, $6 }')
	{
		echo "mmap id=$(build_id "$1") start=$address length=$size offset=$offset : $PWD/$1"
		objdump -d "$1" | awk '/^[0-9a-f]+ <main>:/, /^$/' | awk '$(NF - 2) == "call" { print "sample chain=U,0x" $(NF - 1) }'
	} | mkperf script perf.data
	rows symbol
}

test_plt_stubs_of_each_linker() {
	local flags
	[ "$(uname -m)" = x86_64 ] || skip "reads x86-64 disassembly"
	for flags in '' -no-pie '-fcf-protection -Wl,-z,ibtplt' -Wl,-z,now -fuse-ld=lld '-fuse-ld=lld -Wl,-z,force-ibt' -fuse-ld=mold; do
		# shellcheck disable=SC2086
		compile app stubs.c $flags -Wl,--build-id=sha1 2>/dev/null
		same $'chosen@plt 1\ngetpid@plt 1\ngetppid@plt 1' "$(stub_names app)" || fail "with $flags"
	done
}

test_symbol_cache() {
	local entry round
	remote_app root/opt/app
	same 'right 1' "$(name_with --symfs root --no-cache)"
	same '' "$(pidx cache list)"
	same 'right 1' "$(name_with --symfs root)"
	has "$(pidx cache list)" "^$(build_id root/opt/app) .* /opt/app$"
	entry=$(echo home/cache/pidx/*)
	same 600 "$(stat -c %a "$entry")"
	touch -d 2001-01-01 "$entry"
	same 'right 1' "$(name_with --symfs root)"
	lacks "$(pidx cache list)" 2001-01-01
	mkdir empty
	same '[unknown] 1' "$(name_with --symfs empty)"

	truncate -s -24 "$entry" && truncate -s +24 "$entry"
	has "$(pidx cache list)" damaged
	same 'right 1' "$(name_with --symfs root)"
	truncate -s 100 "$entry"
	has "$(pidx cache prune 2>&1)" 'removed 1 entries'
	for round in 1 2 3 4 5 6; do pidx build -q --symfs root -o "$round.pidx" & done
	wait
	for round in 1 2 3 4 5 6; do same 'right 1' "$(rows symbol -i "$round.pidx")"; done
	has "$(pidx cache prune 2>&1)" 'removed 0 entries'
	has "$(PIDX_CACHE_MB=0 pidx cache prune 2>&1)" 'removed 1 entries'
	pidx build -q --symfs root
	has "$(pidx cache clear 2>&1)" 'removed 1 entries'
	same 'right 1' "$(PIDX_CACHE_MB=0 name_with --symfs root)"
	same '' "$(pidx cache list)"
	same 'right 1' "$(XDG_CACHE_HOME=$PWD/perf.data name_with --symfs root)"
}
