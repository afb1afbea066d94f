# shellcheck shell=bash disable=SC2034,SC2154
# pview --tui: its first screen with figures, and how soon the screen answers a key.

TUI_WORKLOADS=(tiny many varied10)

time_tui() {
	# Each of these changes the screen. They start queries, and move while those run.
	local keys='jjk+2i3125M1I0?q7' column=0 row

	table='pview --tui'
	for _ in {1..5}; do
		TERM=xterm-256color LC_ALL=C.UTF-8 bench-terminal % "$keys" pview --tui -i "$data"
	done >terminal.txt
	for row in 'First screen (goal: 100 ms)' 'A key, median' 'A key, slowest (goal: 50 ms)'; do
		column=$((column + 1))
		seconds=$(cut -d ' ' -f $column terminal.txt | sort -n | sed -n 3p)
		note_time "$row"
	done
}
