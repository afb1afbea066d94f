# shellcheck shell=bash
# pview: its server through curl, and its page in Chromium.

servers=()

# serve [OPTION]...: starts pview, and sets `url`. It must end cleanly with the test.
serve() {
	local pipe=url.${#servers[@]}

	mkfifo "$pipe"
	"$BUILD/pview" "$@" >"$pipe" &
	servers+=($!)
	trap stop_servers EXIT
	read -r url <"$pipe"
}

stop_servers() {
	local server

	kill "${servers[@]}"
	for server in "${servers[@]}"; do wait "$server"; done
}

workload() {
	mkperf random "${1:-perf.data}" --symfs root --samples 6000 --functions 60 --depth 12 --events 2 --hostname origin "${@:2}"
	pidx build -q --symfs root "${1:-perf.data}"
}

status_of() {
	curl -s -o body -w '%{http_code}' --path-as-is "$@"
}

test_a_range_of_time_is_followed_by_every_panel() {
	workload
	serve
	in_browser ranges "$url"
}

test_a_drag_over_many_samples_is_estimated_and_then_exact() {
	workload perf.data --samples 1100000 --events 1 --depth 3
	serve
	in_browser estimates "$url"
}

test_pickers_choose_the_event_process_and_thread() {
	workload
	serve
	in_browser pickers "$url"
}

test_a_condition_and_a_weight_are_followed_by_every_panel() {
	workload
	serve
	in_browser fields "$url"
}

test_the_flame_graph_zooms_and_searches() {
	workload
	serve
	in_browser flames "$url"
}

test_a_function_opens_with_its_own_samples_and_source() {
	mkdir built
	cp "$TESTS/programs/twice.c" built
	gcc -O1 -g -fno-omit-frame-pointer -Wl,--build-id -o twice built/twice.c
	record --call-graph dwarf,1024 -- ./twice
	pidx build -q
	mv built moved
	serve --source-dir moved
	in_browser functions "$url"
}

test_every_figure_is_that_of_the_command_that_is_offered() {
	[[ $BUILD != */address* && $BUILD != */thread ]] || skip 'the build without sanitizers runs this'
	workload base.data --samples 3000
	workload
	serve --diff base.data
	in_browser walk "$url"
}

test_a_comparison_has_one_change_and_the_health_of_its_base() {
	with_app <<<'sample chain=U,0x10610,0x10410 period=1000000 times=300'
	mkperf script base.data <<-EOF
		buildid id=app : /gone/app
		exec pid=10 : app
		mmap start=0x10000 : /gone/app
		sample chain=U,0x10610,0x10410 period=1000000 times=100
	EOF
	serve --diff base.data
	in_browser comparison "$url"
}

test_lanes_and_lists_follow_the_range_and_the_timeline_zooms() {
	with_app <<-EOF
		sample t=1000000000 chain=U,0x10410
		$(for i in {1..299}; do
			echo "comm t=$((1000000000 + i * 1000000)) pid=10 tid=$((1000 + i)) : worker$i"
			echo "sample tid=$((1000 + i)) chain=U,0x10610,0x10410"
		done)
		fork pid=20 parent=10
		comm : other
		$(for i in {1..100}; do echo "sample t=$((1600000000 + i * 1000000)) chain=U,0x10410"; done)
	EOF
	serve
	in_browser lanes "$url"
}

test_long_names_fit_a_narrow_page_and_are_found_as_shown() {
	local map='std::map<int, std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >, std::less<int> >'

	mkperf script perf.data <<-EOF
		$(printf 'symbol at=%d size=0x100 : %s\n' 0x400 main 0x500 overdouble 0x600 cfree 0x700 'over(double)' 0x800 "$map::operator[]" \
			0x900 "$map::find" 0xa00 'java.util.HashMap.merge(java.lang.Object, java.lang.Object, java.util.function.BiFunction)')
		symbol at=0x600 size=0x100 weak=1 : free
		elf id=app : $PWD/app
		exec pid=10 : app
		mmap id=app start=0x10000 : $PWD/app
		$(for i in {1..6}; do echo "sample chain=U,$((0x10410 + 0x100 * i)),0x10410 times=$i"; done)
	EOF
	serve
	in_browser names "$url"
}

test_waits_have_lanes_by_state_and_lead_to_their_wakers() {
	mkperf schedule perf.data --switches 150 --threads 4 --symfs root
	pidx build -q --symfs root
	serve
	in_browser waits "$url"
}

test_a_recording_without_times_offers_no_range() {
	with_app <<-EOF
		event fields=0x23
		sample chain=U,0x10610,0x10410 times=3
	EOF
	serve
	in_browser timeless "$url"
}

test_namesakes_are_chosen_one_by_one() {
	local program

	program=$(printf 'symbol at=%d size=0x100 : %s\n' 0x400 main 0x500 first 0x600 second 0x700 helper 0x800 helper 0x900 third
		printf '%s\n' "elf id=app : $PWD/app" 'symbol at=0x400 size=0x100 : main' "elf id=lib : $PWD/lib.so")
	mkperf script base.data <<-EOF
		$program
		exec pid=9 : app
		mmap id=app start=0x10000 : $PWD/app
		sample chain=U,0x10810,0x10610,0x10410 times=300
	EOF
	mkperf script perf.data <<-EOF
		$program
		exec pid=10 : app
		mmap id=app start=0x10000 : $PWD/app
		mmap id=lib start=0x20000 : $PWD/lib.so
		sample chain=U,0x10710,0x10510,0x10410 times=5
		sample chain=U,0x10810,0x10610,0x10410 times=3
		sample chain=U,0x10710,0x10910,0x10410 times=2
		sample chain=U,0x10810,0x10910,0x10410 times=2
		sample chain=U,0x20410
	EOF
	serve --diff base.data
	in_browser namesakes "$url"
}

test_names_are_shown_as_text() {
	mkperf script perf.data <<-EOF
		$(app_script | sed "s/: mid/: <img src=x onerror=alert(1);>/; s|: app\$|: <b>it's;</b>|")
		sample chain=U,0x10604,0x10508,0x10408
		sample chain=U,0x10504,0x10408
	EOF
	serve
	in_browser markup "$url"
}

test_a_recording_without_samples_says_so() {
	with_app </dev/null
	serve
	in_browser empty "$url"
}

test_nothing_is_served_without_the_token_or_to_another_host() {
	local origin first path

	workload
	serve
	origin=$(cut -d / -f 1-3 <<<"$url")
	has "$url" '^http://127\.0\.0\.1:[0-9]+/[0-9a-f]{32}/$'
	same "127.0.0.1:${origin##*:}" "$(ss -Hltn "sport = :${origin##*:}" | awk '{ print $4 }')"
	same '200 200' "$(status_of "$url") $(status_of -H 'Host: localhost:9' "${url}api/info")"
	has "$(curl -sI "$url")" "^Content-Security-Policy: default-src 'none'; script-src 'self';"
	for path in "$origin"/{,main.js,api/info,"$(printf '0%.0s' {1..32})/"} "${url%??}/" "${url%/}"; do
		same 403 "$(status_of "$path")"
	done
	for path in 'Host: pview.example' 'Host: localhost.pview.example' 'Host: 127.0.0.1:80@pview.example'; do
		same 403 "$(status_of -H "$path" "$url")"
	done
	same 405 "$(status_of -d x "$url")"
	for path in perf.data ../perf.data "$PWD/perf.data" ..%2fperf.data; do
		same 404 "$(status_of "$url$path")"
	done
	refuses 1 "cannot listen on port ${origin##*:}: Address already in use" pview --port "${origin##*:}"
	first=$url
	serve
	has "$url" ^http
	lacks "$url" "$(cut -d / -f 4 <<<"$first")"
}

test_requests_are_bounded() {
	local question

	workload
	serve
	for question in limit=5001 'timeline=1&limit=101' 'timeline=1&buckets=5001' 'timeline=1&time-quantum=1ns' diff=1 \
		'focus=((a\{99\})\{99\})\{99\}' 'focus=(a*)%5c1' sort=nothing time=never; do
		same 400 "$(status_of "${url}api/query?$question")"
		has "$(jq -r .error body)" '[a-z]{4}'
	done
	same 200 "$(status_of "${url}api/query?flamegraph=1&percent-limit=0")"
	same "$(pquery --flamegraph --format json --percent-limit 0.01 2>/dev/null)" "$(cat body)"
}

test_the_browser_gets_the_url_through_a_private_file() {
	mkdir bin
	mkfifo opened
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$* $(stat -c %%a "$1") $(cat "$1") $(ls -l /proc/self/fd/ | grep -c pidx)" >opened\n' >bin/xdg-open
	chmod +x bin/xdg-open
	with_app </dev/null
	PATH=$PWD/bin:$PATH XDG_RUNTIME_DIR=$PWD BROWSER=any serve
	has "$(cat opened)" "^$PWD/pview-[A-Za-z0-9]*\.html 600 .*url=$url.* 0$"
}

test_values_of_options_mean_what_they_do_to_pquery() {
	with_app <<<'sample chain=U,0x10510,0x10410,0x10510,0x10410'
	pidx build -q
	serve
	same "$(pquery --flamegraph --merge-recursive=indirect --format json)" "$(curl -s "${url}api/query?flamegraph&merge-recursive=indirect")"
	same "$(pquery --timeline=function --buckets 2 --format json)" "$(curl -s "${url}api/query?timeline=function&buckets=2")"
}

test_parameters_are_pquerys_options_but_for_files_and_builds() {
	local question

	workload
	serve
	same "$(pquery --tree --max-stack 3 --dso liba --user --format json)" "$(curl -s "${url}api/query?tree&max-stack=3&dso=liba&user")"
	same "$(pquery --callgraph=graph,5 --format json)" "$(curl -s "${url}api/query?callgraph=graph,5")"
	same "$(pquery --samples --time 1% --format json)" "$(curl -s "${url}api/query?samples&time=1%25")"
	same "$(pquery --where 'cpu < 2' --where 'cpu > 0' --weight cpu --stats period --hide '^f1' --format json)" \
		"$(curl -sG "${url}api/query?weight=cpu&stats=period&hide=%5ef1" --data-urlencode 'where=cpu < 2' --data-urlencode 'where=cpu > 0')"
	for question in list-fields histogram=period group ratio=task-clock/cpu-clock show-dso=app 'samples fields=comm,cpu time=+0s,+1ms'; do
		# shellcheck disable=SC2086
		same "$(pquery --${question// / --} --format json)" "$(curl -sG "${url}api/query" -d "$(tr ' ' '&' <<<"${question//+/%2b}")")"
	done
	for question in output=written input=perf.data source-dir=. symfs=root debuginfod no-cache jobs=1 export=pprof format=csv help typo; do
		same 400 "$(status_of "${url}api/query?$question")"
		same "there is no parameter '${question%=*}'" "$(jq -r .error body)"
	done
	[ ! -e written ] || fail 'a request wrote a file'
	same 400 "$(status_of "${url}api/query?$(printf 'user&%.0s' {1..101})")"
}

test_an_answer_that_is_too_large_is_refused() {
	with_app <<<'sample chain=U,0x10610,0x10510,0x10410 times=400000'
	pidx build -q
	serve
	same 400 "$(status_of "${url}api/query?samples")"
	has "$(jq -r .error body)" 'larger than 64 MB'
	same 200 "$(status_of "${url}api/query")"
}
