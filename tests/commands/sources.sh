# shellcheck shell=bash
# --annotate shows the text that was compiled, or none.

# built_by COMPILER: a minute ago, so that any edit is later.
built_by() {
	printf 'volatile long sink;\nvoid leaf(long n) { sink += n; }\nint main(void) { return 0; }\n' >app.c
	"$1" -O1 -g app.c -o app
	touch -d '2 minutes ago' app.c
	touch -d '1 minute ago' app
	sample_instructions app leaf
}

# shown [OPTION]...: the state, line and text of what has samples.
shown() {
	pquery --annotate leaf --format json "$@" |
		jq -r '.events[].rows[].lines[] | select(.samples > 0) | "\(.source) \(.line) \(.text)"'
}

compiled='2 void leaf(long n) { sink += n; }'

test_source_that_is_edited_after_indexing() {
	local compiler sound

	for compiler in gcc clang; do
		sound=verified
		[ $compiler = clang ] || sound=older
		built_by $compiler
		pidx build -q --symbol-path app
		same "$sound $compiled" "$(shown)"
		touch app.c
		same "$sound $compiled" "$(shown)"
		mkdir -p kept edited
		cp app.c kept
		sed -i 's/+=/-=/' app.c
		touch -d '1 hour ago' app.c
		cp app.c edited
		same 'changed 2 null' "$(shown)"
		has "$(pquery --annotate leaf)" 'app.c is not shown: it is not the text that was compiled'
		same 'changed 2 null' "$(shown --source-dir edited)"
		same "$sound $compiled" "$(shown --source-dir edited --source-dir kept)"
		rm app.c
		same 'missing 2 null' "$(shown)"
	done
}

test_source_that_is_edited_before_indexing() {
	built_by gcc
	mkdir kept
	cp app.c kept
	sed -i '1i // a new line' app.c
	pidx build -q --symbol-path app
	same 'newer 2 null' "$(shown)"
	same 'newer 2 null' "$(shown --source-dir .)"
	same "unverified $compiled" "$(shown --source-dir kept)"

	# clang's checksum decides, whatever the times say.
	built_by clang
	touch app.c
	pidx build -q --symbol-path app
	same "verified $compiled" "$(shown)"
	sed -i '1i // a new line' app.c
	touch app
	pidx build -q --symbol-path app
	same 'changed 2 null' "$(shown)"
}

test_source_of_two_builds_is_shown_only_if_it_is_that_of_both() {
	built_by clang
	pidx build -q --symbol-path app -o old.pidx
	sed -i 's/+=/-=/' app.c
	clang -O1 -g app.c -o app
	pidx build -q --symbol-path app
	same "verified ${compiled/+/-}" "$(shown)"
	same 'changed 2 null' "$(shown -i perf.data.pidx -i old.pidx)"
}

test_each_namesake_is_annotated_with_its_own_samples() {
	{
		seq 0 49 | awk '{ printf "symbol at=%d size=16 local : twin\n", 1024 + 16 * $1 }'
		echo 'elf id=app text=0x8000 : root/app'
		echo 'mmap start=0x10000 length=0x9000 : /app'
		seq 0 49 | awk '{ printf "sample ip=%d times=%d\n", 65536 + 1024 + 16 * $1, 1 + $1 % 3 }'
	} | mkperf script perf.data
	pidx build -q --symfs root
	same "$(seq 0 49 | awk '{ printf "0x%x %d\n", 1024 + 16 * $1, 1 + $1 % 3 }' | sort)" \
		"$(pquery --annotate twin --format json |
			jq -r '.events[].rows[] | .samples as $all | .instructions[] | select(.samples == $all) | "\(.address) \(.samples)"' | sort)"
}

test_members_of_archives_with_names_beyond_ascii() {
	mkdir -p café/数据
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : main
		elf : café/数据/büro
		mmap start=0x10000 : /opt/büro
		sample ip=0x10410
	EOF
	python3 -X utf8 -m zipfile -c all.zip café
	LC_ALL=C.UTF-8 tar --format=pax -cf all.tar café
	for archive in all.zip all.tar; do
		pidx build -q --symbol-path $archive
		same 'main 1' "$(rows symbol)"
	done
}
