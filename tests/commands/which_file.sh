# shellcheck shell=bash
# Which file ran: binaries that are replaced, touched, rewritten or in a container.

WHOLE=';main;mid;leaf [0-9]+$'

# `right` is what runs. `moved` has its code elsewhere, and `renamed` has only another name in it.
builds() {
	echo 'int never_ran(int n) { return n * n * 123456 + n / 7 - (n << 3) + (n ^ 0x5555) % 9; }' >first.c
	compile right chain.c "$@"
	gcc -O0 -fno-omit-frame-pointer -Wl,--build-id -DLEAF=wrong first.c "$TESTS/programs/chain.c" -o moved "$@"
	compile renamed chain.c -DLEAF=wrong "$@"
	cp right app
}

# Like `record`, but perf keeps the binaries in its cache.
record_and_cache() {
	may_record
	perf record -q -e cpu-clock -F 5000 "$@"
}

is_unnamed() {
	pidx build -q "$@" 2>/dev/null
	mostly 80 '^app \[unknown\]' "$(rows dso,symbol --user)"
	same refused "$(status_of app)"
}

is_named() {
	pidx build -q "$@"
	mostly 80 '^leaf ' "$(rows symbol --user)"
}

status_of() {
	pidx health --format json | jq -r --arg dso "$1" 'first(.binaries[] | select(.dso == $dso)) | .status'
}

on_x86() {
	[ "$(uname -m)" = x86_64 ] || skip "only x86 code shows where its instructions start"
}

test_an_unchanged_file_is_verified_only_with_a_build_id() {
	builds
	record -- ./app
	is_named
	same verified "$(status_of app)"
	record -z -- ./app
	is_named
	same unverified "$(status_of app)"
}

test_overwritten_after_a_recording_without_build_ids() {
	local form
	builds
	for form in -g '--call-graph dwarf' ''; do
		cp right app
		# shellcheck disable=SC2086
		record -z $form -- ./app
		cp moved app
		is_unnamed
		cp perf.data copy.data
		mv copy.data perf.data
		is_unnamed
		[ -z "$form" ] || is_unnamed --symfs /
	done
	cp right app
	record -z -- ./app
	cp renamed app
	is_unnamed
	has "$(pidx health)" 'app: it was written or touched after it was mapped'
}

test_overwritten_during_the_recording() {
	local form
	builds
	for form in -g '--call-graph dwarf' '-g -z'; do
		# shellcheck disable=SC2086
		record $form -- sh -c 'cp right app; ./app; cp -p moved app'
		is_unnamed
		is_unnamed --symfs /
		# shellcheck disable=SC2086
		record $form -- sh -c 'cp right app; ./app'
		is_named
	done
}

test_two_builds_run_from_one_inode() {
	local form
	builds
	for form in '-g -z' '--call-graph dwarf -z'; do
		# shellcheck disable=SC2086
		record $form -- sh -c 'cp moved app; ./app; sleep 1; cp right app; ./app'
		pidx build -q 2>/dev/null
		mostly 90 ' (leaf|\[unknown\]) ' "$(rows pid,symbol --dso app)"
		same 1 "$(rows pid,symbol --dso app | grep -c ' leaf ')"
		same 1 "$(rows pid,symbol --dso app | grep -cF ' [unknown] ')"
	done
	record -g -- sh -c 'cp moved app; ./app 50; cp right app; ./app 50'
	pidx build -q 2>/dev/null
	mostly 30 ' \[unknown\] ' "$(rows pid,symbol --dso app)"
}

test_replaced_during_the_recording() {
	local form
	builds
	record_and_cache -g -- sh -c './app; cp moved new; mv new app'
	is_unnamed
	has "$(pidx health)" 'app: replaced during the recording'
	lacks "$(pidx health)" "remedy.*$(build_id moved)"
	is_unnamed --symfs /
	rm app
	is_unnamed
	install -D right kept/app
	is_named --symbol-path kept
	same unverified "$(status_of app)"

	for form in -g ''; do
		cp right app
		record_and_cache $form -- sh -c './app; cp renamed new; mv new app'
		is_unnamed
		rm app
		is_unnamed
	done
	cp right app
	record -g -- sh -c './app; cp renamed new; mv new app'
	is_named --symbol-path renamed --symbol-path kept
}

# Nothing in the recording tells this from a new build with the same code and other names.
test_the_same_build_put_in_place_again() {
	builds
	record -g -- sh -c './app; cp right new; mv new app'
	is_unnamed
	is_named --symbol-path right
}

test_a_replaced_file_that_perf_had_linked_before() {
	builds
	record_and_cache -- ./app
	record -z -- ./app
	mv moved app
	is_named
	has "$(pidx health)" "app: unverified, from .*/$(build_id right)/elf"
}

test_touched_files_keep_their_names() {
	local form
	builds
	for form in -g '--call-graph dwarf'; do
		# shellcheck disable=SC2086
		record -z $form -- ./app
		touch app
		is_named
		# shellcheck disable=SC2086
		record $form -- sh -c './app; sleep 0.2; touch app'
		is_named
	done
	on_x86
	record -z -- ./app
	chmod 700 app
	is_named
}

test_the_samples_refuse_what_the_user_gives() {
	local form
	builds
	install -D moved "root$PWD/app"
	install -D moved one/app
	install -D right two/app
	for form in -g '--call-graph dwarf'; do
		cp right app
		# shellcheck disable=SC2086
		record -z $form -- ./app
		rm app
		is_unnamed --symfs root
		is_unnamed --symbol-path one
		is_named --symbol-path one --symbol-path two
		mostly 80 "$WHOLE" "$(stacks --user)"
	done
}

test_stacks_by_a_wrong_file_are_made_anew() {
	builds -O2 -fomit-frame-pointer
	record -z --call-graph dwarf -- ./app
	install -D moved one/app
	install -D app two/app
	rm app
	pidx build -q --symbol-path two
	pquery --samples >alone
	pidx build -q --symbol-path one --symbol-path two
	pidx verify
	same "$(cat alone)" "$(pquery --samples)"
}

test_two_files_with_one_build_id() {
	local form
	builds -Wl,--build-id=0x0123456789abcdef
	cp moved app
	record_and_cache -- ./app
	for form in -g '-g --buildid-mmap' '--call-graph dwarf --buildid-mmap'; do
		rm -f app
		cp right app
		# shellcheck disable=SC2086
		record_and_cache $form -- ./app
		is_named
		mv app elsewhere
		is_unnamed
		is_named --symbol-path elsewhere
	done
	cp right app
	strip app
	record -- ./app
	pidx build -q --symbol-path moved 2>/dev/null
	lacks "$(rows symbol)" 'wrong|never_ran'
}

test_outputs_of_bolt() {
	local order
	on_x86
	builds -Wl,-q
	printf 'leaf\nmid\n' >one.order
	printf 'mid\nleaf\n' >two.order
	for order in one two; do
		"$(compgen -c llvm-bolt | grep -E '^llvm-bolt(-[0-9]+)?$' | sort -V | tail -n 1)" right -o $order --lite=0 --reorder-functions=user --function-order=$order.order >/dev/null 2>&1
		record_and_cache --buildid-mmap -- ./$order
		perf buildid-cache --add $order
		is_named
	done
	rm two
	pidx build -q 2>/dev/null
	mostly 80 '^two \[unknown\]' "$(rows dso,symbol --user)"
}

# In the container, app is the build `right`. Outside, it is `moved`.
container() {
	unshare -rm true || skip "no namespaces can be made here"
	builds
	cp moved app
	echo 'mount --bind right app && exec ./app "$@"' >inside
}

test_a_container_has_another_file_at_the_path() {
	container
	record -g -- unshare -rm sh inside
	is_unnamed
	is_unnamed --symfs /
	mkdir -p "root$PWD"
	ln right "root$PWD/app"
	is_named --symfs root
}

# record_running PID [COMMAND...]: once app runs, does the command and records it for a while.
record_running() {
	# shellcheck disable=SC2064
	trap "kill $1" EXIT
	until [ "$(cat "/proc/$1/comm")" = app ]; do sleep 0.05; done
	"${@:2}"
	record -g -p "$1" -- sleep 0.3
}

test_a_live_container_needs_no_options() {
	container
	unshare -rm sh inside 100000 &
	record_running $!
	is_named
	has "$(pidx health)" "app: [a-z]*verified, from /proc/$!/root/"
}

test_a_deleted_file_of_a_live_process() {
	builds
	./app 100000 &
	record_running $! mv moved app
	is_named
}

test_libraries_inside_a_zip() {
	local name offset address first second
	for name in first second; do
		compile $name.so plugin.c -shared -DNAME=${name}_spin
	done
	python3 - <<-EOF
		import zipfile
		with zipfile.ZipFile('base.apk', 'w') as apk:
		    for name in 'first.so', 'second.so':
		        member = zipfile.ZipInfo('lib/' + name)
		        padding = -(apk.fp.tell() + 34 + len(member.filename)) % 4096
		        member.extra = b'\x35\xd9' + padding.to_bytes(2, 'little') + bytes(padding)
		        apk.writestr(member, open(name, 'rb').read())
	EOF
	mkdir -p root/data
	mv base.apk root/data
	{ read -r first && read -r second; } < <(grep -obUaP '\x7fELF' root/data/base.apk | cut -d: -f1)
	offset=$(readelf -lW first.so | awk '$1 == "LOAD" && / E / { print $2 }')
	address=0x$(nm first.so | awk '$3 == "first_spin" { print $1 }')
	mkperf script perf.data --arch "$(uname -m)" <<-EOF
		mmap start=$((0x100000 + offset)) offset=$((first + offset)) : /data/base.apk
		mmap start=$((0x200000 + offset)) offset=$((second + offset)) : /data/base.apk
		mmap start=$((0x300000 + offset)) offset=$offset : /data/base.apk!/lib/second.so
		sample chain=U,$((0x100000 + address)) times=3
		sample chain=U,$((0x200000 + address)) times=2
		sample chain=U,$((0x300000 + address))
	EOF
	pidx build -q --symfs root
	same $'base.apk first_spin 3\nbase.apk second_spin 2\nsecond.so second_spin 1' "$(rows dso,symbol)"
}

test_a_build_id_from_after_the_run_proves_nothing_alone() {
	with_app <<<'sample chain=U,0x10610'
	same unverified "$(status_of app)"
	has "$(pidx health)" 'Some binaries are unverified'
	with_app <<<"mmap id=app start=0x20000 : $PWD/app
		sample chain=U,0x20610"
	same verified "$(status_of app)"
	has "$(pidx health)" 'Nothing is amiss'
}

test_a_root_without_a_kernel_keeps_the_running_one() {
	record -g -- dd if=/dev/zero of=/dev/null count=200000 status=none
	[ "$(status_of '[kernel.kallsyms]')" = verified ] || skip "the kernel has no names here"
	rows symbol --kernel >without
	mkdir empty
	same "$(cat without)" "$(rows symbol --kernel --symfs empty)"
}

test_the_vdso_without_a_build_id() {
	echo '#include <time.h>
		int main(void) { for (int i = 0; i < 50000000; i++) time(0); }' | gcc -xc - -o app
	record --buildid-mmap --all-user -- ./app
	has "$(rows dso,symbol)" '^\[vdso\] [_a-z]*time '
	lacks "$(pidx health --format json | jq -r '.findings[] | select(.subject == "[vdso]") | .remedy')" 'with --buildid-mmap'
}
