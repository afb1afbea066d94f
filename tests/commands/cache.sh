# shellcheck shell=bash
# pidx cache, and the indexes that lie in the cache folder.

kept() {
	pidx cache list | awk '$1 == "index" { sub(/.*\//, ""); print }' | sort | paste -sd ' '
}

test_indexes_in_the_cache_are_listed_pruned_and_cleared() {
	local name folder
	mkdir locked
	with_app <<<'sample ip=0x10610'
	for name in used unused cut; do cp perf.data locked/$name.data; done
	chmod a-w locked
	for name in used unused cut; do as_ordinary_user pidx build -q locked/$name.data; done
	folder=$(echo home/cache/pidx/indexes/*)
	touch -d '40 days ago' "$folder"/{used,unused}.data.pidx
	truncate -s 20000 "$folder/cut.data.pidx"
	same 'app;leaf 1' "$(as_ordinary_user pquery -i locked/used.data --folded 2>&1)"
	same 'cut.data.pidx (damaged) unused.data.pidx used.data.pidx' "$(kept)"

	touch "$folder"/.a.pidx.pidx-tmp-{killed,living}
	has "$(flock "$folder/.a.pidx.pidx-tmp-living" pidx cache prune 2>&1)" 'removed 3 entries'
	rm "$folder/.a.pidx.pidx-tmp-living"
	same used.data.pidx "$(kept)"
	PIDX_CACHE_MB=0 pidx cache prune
	same '' "$(kept)"

	as_ordinary_user pidx build -q locked/used.data
	pidx build -q
	ln -s "$PWD" home/cache/pidx/indexes/link
	pidx cache clear
	same link "$(ls -A home/cache/pidx/indexes)"
	pidx verify perf.data.pidx
}
