# shellcheck shell=bash disable=SC2034,SC2154
# pview: its first picture in Chromium, and each request that its page makes.

PVIEW_WORKLOADS=(tiny node many varied10)

# ask ROW PARAMETERS: the median of five.
ask() {
	seconds=$(for _ in {1..5}; do curl -fsg -o /dev/null -w '%{time_total}\n' "${url}api/query?$2"; done | sort -n | sed -n 3p)
	note_time "$1"
}

time_pview() {
	local url server range hot flame='flamegraph=1&percent-limit=0.05&explorer'

	table=pview
	hot=$(hottest "$data")
	seconds=$(NODE_PATH=$BENCH/../tests/web/node_modules node "$BENCH/first-picture.js" "$data"); note_time 'From starting pview to the first picture'
	exec 3< <(exec pview -i "$data" --no-browser)
	server=$!
	read -r url <&3
	for range in 40-50 10-90; do
		set -- "time=${range%-*}%25-${range#*-}%25" "$((${range#*-} - ${range%-*}))% of the time"
		ask "First flame graph of $2" "$flame&$1&estimate=1"
		ask "Exact flame graph of $2" "$flame&$1"
		ask "Functions of $2" "children=1&limit=200&explorer&$1"
	done
	ask 'Inverted flame graph' "$flame&inverted=1"
	ask Timeline 'timeline=comm&buckets=600&limit=8&explorer'
	ask Picker 'sort=pid&limit=200&explorer'
	ask Search "$flame&search=$hot"
	ask Callers "callers=$hot&explorer"
	ask Source "annotate=$hot"
	kill "$server"
}
