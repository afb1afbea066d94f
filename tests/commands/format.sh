# shellcheck shell=bash
# The stored format: it stays readable, and can grow.

# What an index answers, through every database.
answers() {
	local view

	for view in --folded '--sort comm,pid,dso,symbol,srcline --inline' '--samples --cpu 1' '--symbol cube --sort addr' --top-symbols; do
		# shellcheck disable=SC2086
		pquery -i "$1" $view
	done
	pquery -i "$1" --annotate cube --format json | jq -c '.events[].rows[].instructions[] | [.address, .line, .samples]'
	pidx health "$1" --format json | jq -c '.findings[] | [.kind, .samples]'
	pidx info "$1" --format json | jq -c '[.hostname, .arch, .byte_order, .samples]'
}

# rewrite SED SCRIPT: copies perf.data.pidx to new.pidx through LMDB's own tools.
rewrite() {
	mdb_dump -n -a perf.data.pidx | sed -E "$1" | mdb_load -n new.pidx 2>/dev/null
}

test_an_index_of_each_version_opens() {
	local kept

	needs_kept_indexes
	for kept in "$TESTS"/indexes/*.pidx.xz; do
		xz -dc "$kept" >kept.pidx
		pidx verify kept.pidx
		same "$(cat "${kept%.pidx.xz}.answers")" "$(answers kept.pidx)"
	done
	mkperf random perf.data
	pidx build -q 2>/dev/null
	test -e "$TESTS/indexes/format-$(pidx info --format json | jq .format).pidx.xz"
}

test_older_indexes_are_built_again_or_explained_for_each_source() {
	local kept rows

	needs_kept_indexes
	tar xf "$TESTS/indexes/sources.tar.xz"
	pidx build -q -o new.pidx 2>/dev/null
	for kept in format-1.pidx before-rows.pidx; do
		# shellcheck disable=SC2086
		for rows in --off-cpu --wall --wakers --critical-path --latency --syscalls '--span sys_enter,sys_exit' -b; do
			echo "$kept $rows"
			mv perf.data away
			refuses 1 "$kept lacks .*build it again" pquery -i new.pidx -i $kept $rows
			mv away perf.data
			cp $kept perf.data.pidx
			has "$(pquery $rows 2>/dev/null)" '^# Samples: [1-9]'
			same "$(pquery -i new.pidx $rows 2>/dev/null)" "$(pquery $rows 2>/dev/null)"
		done
		has "$(pquery -i $kept --annotate leaf 2>&1)" 'lacks its branches, so they are not counted'
	done
	lacks "$(pquery -i new.pidx --annotate leaf 2>&1)" 'lacks its branches'
}

test_an_unknown_database_is_ignored() {
	mkperf random perf.data --symfs root
	pidx build -q --symfs root
	# shellcheck disable=SC2016
	rewrite '$a VERSION=3\nformat=bytevalue\ndatabase=later\ntype=btree\nHEADER=END\n 6b\n 76\nDATA=END'
	has "$(mdb_dump -n -l new.pidx)" '^later$'
	pidx verify new.pidx
	same "$(stacks)" "$(stacks -i new.pidx)"
}

test_a_view_whose_database_is_missing_says_so() {
	mkperf random perf.data --symfs root
	pidx build -q --symfs root
	rewrite 's/^database=code$/database=other/'
	same "$(stacks)" "$(stacks -i new.pidx)"
	refuses 1 'lacks the database .code., which this needs' pquery -i new.pidx --annotate "$(rows symbol | awk 'NR == 1 { print $1 }')"
}

test_an_index_of_another_byte_order_is_refused() {
	mkperf random perf.data
	pidx build -q 2>/dev/null
	printf '\xbe\xef\xc0\xde' | dd of=perf.data.pidx bs=1 seek=16 conv=notrunc status=none
	refuses 1 'from a host of another byte order' pquery -i perf.data.pidx
}

# The first page of LMDB 1.0 has 8 more bytes before its magic, and another version after it.
test_an_index_of_another_lmdb_is_built_again() {
	local answer

	mkperf example .
	answer=$(stacks)
	printf '\0\0\0\0\0\0\0\0\xde\xc0\xef\xbe\3\0\0\0' | dd of=perf.data.pidx bs=1 seek=16 conv=notrunc status=none
	refuses 1 'written with LMDB 1.0' pquery -i perf.data.pidx
	mv perf.data away
	refuses 1 'written with LMDB 1.0' pquery
	mv away perf.data
	same "$answer" "$(stacks)"
	pidx verify
}
