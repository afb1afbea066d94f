# shellcheck shell=bash
# The terminal explorer, in a tmux of its own. Nothing here waits for a time, only for the screen.

term() {
	tmux -u -S "$PWD/tmux" -f /dev/null "$@"
}

# start WIDTH HEIGHT COMMAND: the pane goes on after it, and notes its status and the terminal's settings.
start() {
	trap 'term kill-server 2>/dev/null || true' EXIT
	rm -f status
	cat >pane <<-EOF
		export LC_ALL=C.UTF-8
		trap : INT
		echo before
		stty -g >stty.before
		sh -c 'echo \$\$ >pid; exec "\$@"' sh $3
		echo \$? >status
		stty -g >stty.after
		echo after
		exec cat
	EOF
	term set -g status off \; set -g escape-time 0 \; set -g exit-empty off 2>/dev/null || term start-server \; set -g status off \; set -g exit-empty off
	term kill-session 2>/dev/null || true
	term new-session -d -x "$1" -y "$2" -c "$PWD" 'exec sh pane'
	rows=$2 footer=$(($1 >= 120 ? 2 : 3))
	await '1 Functions|^after'
	grep -q '^after' screen || settle
}

# await PATTERN [UNWANTED]: leaves the screen in the file `screen`.
await() {
	local deadline=$((SECONDS + 60))

	until term capture-pane -p >screen && grep -qE -- "$1" screen && ! grep -qE -- "${2:-^ $}" screen; do
		((SECONDS < deadline)) || fail "no '$1'${2:+ without $2} on: $(cat screen)"
		sleep 0.01
	done
}

# Once a prompt shows, all earlier keys have been taken. Once it is gone, the screen is whole.
settle() {
	term send-keys / '~'
	await '^search: ~$' 'Asking$'
	term send-keys Escape
	await . '^search: ~$'
}

# press KEY...: each waits for the answers to the one before. type:TEXT is typed, with Enter.
press() {
	local key

	for key; do
		if [[ $key = type:* ]]; then term send-keys -l -- "${key#type:}" \; send-keys Enter; else term send-keys -- "$key"; fi
		grep -q . <<<"${key#[/:WTxXR]}" || continue
		settle
	done
}

# click X Y [X OF THE RELEASE]: from 0, as xterm reports it.
click() {
	term send-keys -l "$(printf '\033[<0;%d;%dM\033[<0;%d;%dm' $(($1 + 1)) $(($2 + 1)) $((${3:-$1} + 1)) $(($2 + 1)))"
	settle
}

ends_with_status() {
	await '^after'
	same "$1" "$(cat status)"
	same "$(cat stty.before)" "$(cat stty.after)"
	has "$(cat screen)" '^before$'
	lacks "$(cat screen)" Functions
	same '0 1 0 0' "$(term display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}')"
}

quit() {
	term send-keys 1 q
	ends_with_status 0
}

body() {
	sed -n "$((4 + ${1:-0})),$((rows - footer - 1))p" screen
}

# Runs the command at the bottom of the screen, with any more options.
offered() {
	local command

	command=$(tail -n "$footer" screen)
	has "$command" '^(pquery|pidx) '
	eval "$command $*" 2>/dev/null
}

# The words of each row with figures, without what only one of the two ways of showing it has.
figures() {
	grep -E '^ *(~ )?[-+]?[0-9]' | grep -v 'more rows' | sed -E 's/\[[.k]\] //; s/ [-+~] / /g; s/^ *~//' |
		awk '{ for (i = 1; i <= NF; i++) print NR, $i }' | sort -k1,1n -k2 | awk '
			$1 != row { printf "%s", row ? "\n" : ""; row = $1 } { printf "%s ", $2 } END { print "" }'
}

# The summary has the samples, and the share of the whole, of the command's heading.
check_summary() {
	local summary samples share

	summary=$(sed -n 3p screen)
	samples=$(grep -m1 -oP '^# \w+: \K\d+' <<<"$1")
	share=$(grep -m1 '^# ' <<<"$1" | { grep -oP '[\d.]+% of the whole' || true; })
	has "$summary" "(^|: )$samples [a-z]+"
	[[ $1 = *"against the base"* ]] || same "$share" "$(grep -oP '[\d.]+% of the whole' <<<"$summary" || true)"
}

# check_rows ROWS: these are the first rows that the command prints.
check_rows() {
	local shown text

	shown=$(figures <<<"$1")
	text=$(offered "${@:2}")
	has "$shown" '[0-9]'
	same "$(figures <<<"$text" | sed -n "1,$(wc -l <<<"$shown")p")" "$shown"
	check_summary "$text"
}

check_table() {
	check_rows "$(body 1)"
}

# The frame under the cursor has the figures that the SVG gives it, at its depth.
check_frame() {
	local line

	line=$(body | sed -n 1p)
	offered
	has "$(sed -n 's/.*<title>\([^<]*\)<.*/\1/p' flame.svg)" "^$(awk -F '  ' '{ print $2 ".*[( ]" $1 }' <<<"$line" | sed 's/+/[+]/g')\)?\$"
}

check_flame() {
	local key

	check_frame
	for key in j j l j k k; do
		press $key
		check_frame
	done
}

# Each lane has its share, and has bars in just the steps in which the command has.
check_timeline() {
	local text lanes=0 share id bars

	text=$(LC_ALL=C.UTF-8 offered)
	while read -r share id bars; do
		has "$(sed -n '/^# Samples/h; /^# Select/,$p' <<<"$text")" "^ *$share .* $id\$"
		has "$(sed '/^# Select/,$d' <<<"$text")" "^ *[0-9.]+%  ${bars#|} *  $id\$"
		lanes=$((lanes + 1))
	done < <(body 3 | LC_ALL=C.UTF-8 sed -nE "s/^ *([0-9.]+%) [a-z0-9]+ ([0-9]+) +(.*)/\1 \2 | *\3/p")
	((lanes > 0))
}

check_calls() {
	local part

	for part in Callers Callees; do
		has "$(tail -n "$footer" screen)" "--${part,} "
		check_rows "$(body 1 | awk -v part="$part" '/Calle[re]s/ { on = $NF == part; next } on')" '| grep -vE "^ {11}|^$"'
		press End
	done
	press Home
}

workload() {
	mkperf random "$1" --symfs root --events 2 --processes 3 --functions 12 --depth 5 "${@:2}"
	pidx build -q --symfs root "$1"
}

walk() {
	press 1 Home
	check_table
	press o
	check_calls
	press 2
	check_flame
	press Enter
	check_flame
	press -
	[ $# = 0 ] || return 0
	press 3
	check_timeline
}

test_every_figure_is_that_of_the_offered_command() {
	workload perf.data --samples 3000
	workload base.data --samples 2000
	start 200 50 'pview --tui --diff base.data'
	walk without a timeline
	press D
	walk without a timeline
	press D
	walk
	press l l Space L L Enter p j j Enter W 'type:period > 1200' x 'type:^f3$'
	has "$(sed -n 2p screen)" 'pid [0-9]+, time \+.*, where period > 1200, hide \^f3\$'
	walk
	press + +
	check_timeline
	press 0 e j Enter b j Enter M 2 i
	has "$(tail -n 2 screen)" '--event task-clock --weight samples --merge-recursive --inverted'
	walk
	press 1 s s s
	check_table
	press / 'type:^f1'
	check_table
	same 'f1 f10 f11' "$(body 1 | grep -oE 'f[0-9]+' | sort -u | paste -sd ' ')"
	press 0 R type:task-clock/cpu-clock
	same "$(offered | figures | sed -n 1,5p)" "$(body 1 | figures | sed -n 1,5p)"
	press 0 t
	check_rows "$(body 2 | sed -E 's/ app[0-9]+ / /')"
	press Escape 7
	same "$(offered | tr -s ' \n' '\n')" "$(body | grep -vE '^(perf.data|base.data|The base of the comparison:)$' | tr -s ' \n' '\n')"
	quit
}

# main calls mid and leaf, and mid calls leaf.
small_recording() {
	with_app <<-EOF
		sample t=1001000000000 chain=U,0x10610,0x10510,0x10410 times=6
		sample t=1002000000000 chain=U,0x10610,0x10410 times=2
		sample t=1003000000000 chain=U,0x10510,0x10410
		fork pid=21 parent=10
		comm : worker
		sample t=1004000000000 chain=U,0x10410
	EOF
	pidx build -q
}

# The rows of the panel, with single spaces.
listed() {
	body "${1:-1}" | sed -E 's/ +/ /g; s/^ //; /^$/d'
}

test_callers_open_in_place_at_80_by_24() {
	small_recording
	start 80 24 'pview --tui'
	press Enter j j +
	same '80.00% 80.00% 8 - leaf app
Overhead Samples Callers
75.00% 6 - mid app
main app
25.00% 2 main app
Overhead Samples Callees
100.00% 8 [self]
100.00% 10.00% 1 + main app
70.00% 10.00% 1 + mid app' "$(listed)"
	has "$(offered)" '75.00% +6 .*mid'
	press h h h
	same 3 "$(listed | wc -l)"
	press j j o
	has "$(listed 0)" '^mid'
	press BSpace d
	has "$(tail -n 3 screen)" '--dso app'
	press W 'type:nonesuch > 1'
	has "$(listed 0)" nonesuch
	press Escape Escape
	lacks "$(cat screen)" 'nonesuch|--dso'
	term send-keys '?'
	await 'cancel the query'
	term send-keys q
	quit
}

test_pquery_passes_its_filters_and_view_on() {
	small_recording
	start 100 24 'pquery --tui --pid 10 --pid 11 --focus mid --time +0s,+1.5s --callers leaf'
	has "$(listed)" '^100.00% 6 \+ mid app$'
	has "$(tail -n 3 screen | tr -d '\\\n')" '--pid 10,11 --time \+0s,\+1.5s .*--focus mid'
	press 0 : 'type:--symbol=main' 1
	same '100.00% 100.00% 1 + main app' "$(listed)"
	term send-keys : 'limit 3' Enter
	await '^--limit does not go with --tui'
	quit
	refuses 2 '^pquery: --format does not go with --tui' pquery --tui --format json
	refuses 2 '--samples does not go with --tui' pquery --tui --samples
	refuses 2 '--tui takes one -i' pquery --tui -i a -i b
	refuses 2 '--port .* not go with --tui' pview --tui --port 1
	refuses 2 '--tui needs a terminal' pview --tui
	lacks "$(ldd "$BUILD/pquery")" 'curses|tinfo'
}

test_the_mouse_and_the_timeline() {
	small_recording
	start 80 24 'env TERM=xterm pview --tui'
	click 40 6
	click 40 6
	has "$(listed)" '^70.00% 10.00% 1 - mid'
	click 26 0
	press / type:^mid$
	has "$(sed -n 3p screen)" 'matched 70.00%$'
	has "$(listed 3 | sed -n 1p)" '^matches [^ ]+ [^ ]+$'
	has "$(listed 2 | sed -n 1p)" '^all [^ ]+ [^ ]+ [^ ]+ [^ ]+$'
	click 40 5 66
	has "$(sed -n 3p screen)" ' 3 samples.* 30.00% of the whole'
	press +
	has "$(listed 0 | sed -n 1p)" ' \+0\.[89][0-9]*s \+2\.[0-9]+s$'
	press - 0 j Enter
	has "$(sed -n 2p screen)" ' pid 21$'
	press 0 2
	click 3 6
	has "$(listed 0 | sed -n 1p)" '^9 samples, 90.00% main app$'
	press j Enter k
	has "$(tail -n 3 screen | tr -d '\\\n')" "--zoom 'app;main;mid'"
	has "$(listed 0 | sed -n 1p)" '^9 samples, 90.00% main app$'
	quit
}

test_source_and_instructions() {
	compile chain chain.c -g
	sample_instructions chain leaf
	pidx build -q --symfs /
	start 120 60 'pquery --tui --annotate leaf'
	for kind in lines instructions; do
		same "$(offered --format json | jq -r --arg kind $kind '.events[].rows[][$kind][] | select(.samples > 0) |
			"\(.total_percent) \(.percent) \(.samples) \(.address // .line)"' | sed -E 's/0x0*//' |
			awk '{ printf "%.2f%% %.2f%% %s %s\n", $1, $2, $3, $4 }')" "$(listed | awk '/^[0-9.]+%/ { print $1, $2, $3, $4 }')"
		has "$(listed)" "$([ $kind = lines ] && echo 'sink' || echo 'ret')"
		press s
	done
	quit
}

test_a_query_is_cancelled_and_asked_again() {
	small_recording
	start 80 24 'pview --tui'
	# The timeline asks twice, and both keys are there before it can have an answer.
	term send-keys -H 33 1b
	await '^Cancelled. r asks again'
	lacks "$(cat screen)" '90.00%'
	press r
	has "$(listed)" '^90.00% app 10 '
	quit
}

test_resizing() {
	small_recording
	start 80 24 'pview --tui'
	term resize-window -x 20 -y 5
	await '^It needs 40x14'
	term resize-window -x 40 -y 14
	await '80.00%.* leaf'
	for tab in 2 3 7 1; do
		term send-keys $tab
		await "$tab [A-Z]" 'Asking$'
	done
	term resize-window -x 150 -y 40
	await '^.{115,}Binary$'
	settle
	has "$(sed -n 39p screen)" '^pquery '
	quit
}

test_without_colour_and_utf8() {
	local colour=$'\033\\[([0-9]+;)*[34][0-8]' setting

	small_recording
	start 80 24 'pview --tui'
	has "$(term capture-pane -ep)" "$colour"
	quit
	for setting in 'NO_COLOR=1 LC_ALL=C' 'TERM=vt100 LC_ALL=C'; do
		start 80 24 "env $setting pview --tui"
		for tab in 1 2 3; do
			press $tab
			lacks "$(term capture-pane -ep)" "$colour|[^ -~"$'\033\016\017]'
		done
		has "$(listed)" '^all #'
		press 2
		has "$(listed)" '^\|leaf_+\|mid_+$'
		term send-keys q
		await '^after'
		same 0 "$(cat status)"
	done
	start 80 24 'env TERM=dumb pview --tui'
	has "$(cat screen)" 'TERM=dumb is not a terminal that can be drawn on'
	same 1 "$(cat status)"
}

test_names_never_steer_the_terminal_or_the_shell() {
	# shellcheck disable=SC2016
	local name=$'a\033]2;hit\a\033[2J\r\xff\xc2\x9b\xe2\x80\xae\'$(touch hit)é漢' locale key

	printf '%s\n' "symbol at=0x400 size=16 : $name" 'symbol at=0x500 size=16 : main' "elf id=app : $PWD/app" \
		$'exec pid=10 : t\033]2;hit\a' "mmap id=app start=0x10000 : $PWD/app" 'sample chain=U,0x10404,0x10504 times=2' |
		mkperf script perf.data
	for locale in C C.UTF-8; do
		start 200 30 "env LC_ALL=$locale pview --tui"
		term pipe-pane "cat >>'$PWD/sent'"
		has "$(listed)" "a.x1b.2;hit.x07.x1b.2J.x0d.xff.*$([ $locale = C ] && echo '.xc3.xa9' || echo 'é漢')"
		press o
		has "$(offered)" '100.00% +2 .*main'
		for key in a 2 End Enter 3 N Escape 7; do
			press $key
		done
		press 2
		offered
		quit
		lacks "$(term display -p '#{pane_title}')" hit
	done
	has "$(tr -d '\0' <sent)" main
	lacks "$(tr -d '\0' <sent)" $'\033\\]|\a|\xff|\xc2\x9b|\xe2\x80\xae'
	[ ! -e hit ]
}

test_the_terminal_is_restored_after_signals() {
	local signal

	small_recording
	for signal in TERM HUP QUIT; do
		start 80 24 'env --default-signal pview --tui'
		same '1 0 1' "$(term display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')"
		kill -$signal "$(cat pid)"
		ends_with_status $((128 + $(kill -l $signal)))
	done
	start 80 24 'env --default-signal pview --tui'
	term send-keys C-c
	ends_with_status 130
	start 80 24 'pview --tui'
	: >perf.data.pidx
	term send-keys 3
	ends_with_status 1
	has "$(cat screen)" '^pview: .*(damaged|shrank)'
}

test_from_a_wait_to_its_waker() {
	local tid

	mkperf schedule perf.data --switches 300 --threads 4 --symfs root
	pidx build -q --symfs root
	start 160 40 'pview --tui'
	press m j j Enter
	has "$(tail -n 2 screen)" ' --wall '
	check_table
	press 3
	has "$(listed 3)" '^[0-9.]+% .*(█|─)'
	has "$(listed)" 'running .* sleeping .* preempted'
	press Space L L L L w
	has "$(tail -n 2 screen)" '--off-cpu --tid [0-9]+ --time '
	check_table
	press 0 W 'type:waker_tid > 0'
	check_table
	tid=$(listed | awk 'NR == 1 { print $NF }')
	press Enter
	has "$(sed -n 2p screen)" " wall, tid $tid\$"
	check_flame
	press 0 1 w
	has "$(tail -n 2 screen)" "--focus '\^"
	check_table
	press 0 2 '&' / type:--
	has "$(sed -n 3p screen)" 'matched [1-9]'
	press 0 m j j j Enter 1
	has "$(tail -n 2 screen)" ' --critical-path'
	check_table
	quit
}
