# shellcheck shell=bash
# The views of pquery against a naive model: awk on the true samples of seeded workloads.
# shellcheck disable=SC2016

# Also sets `hot` to a function that is often sampled.
workload() {
	mkperf random perf.data --seed "$1" --samples 4000 --processes 5 --depth 9 --functions 12 --symfs root --truth truth
	pidx build -q --symfs root
	hot=$(rows symbol | awk '!/unknown/ && !seen++ { print $1 }')
}

# model PROGRAM: runs it on each true sample with its frames, root first, in f[2..n]; it prints keys.
model() {
	awk -v hot="$hot" "{ n = split(\$7, f, \";\"); $1 }" truth | sed 's/$/ 1/' | add_up
}

total() {
	pquery --format json "$@" | jq '[.events[].samples] | add'
}

test_windows_add_up_to_the_whole() {
	local seed window
	for seed in 1 2 3; do
		workload $seed
		same "$(stacks)" "$(for window in 20%/1 20%/2 20%/3 20%/4 20%/5; do stacks --time $window; done | add_up)"
		same "$(stacks)" "$(for window in 0%-$((seed * 23))% $((seed * 23))%-100%; do stacks --time $window; done | add_up)"
		same "$(model 'print f[n]')" "$(rows time,symbol --time-quantum 7ms | cut -d ' ' -f 2- | add_up)"
	done
}

test_focus_and_ignore_add_up() {
	local seed
	for seed in 1 2 3; do
		workload $seed
		same "$(truth_of cpu-clock "\$7 ~ /;$hot(;|\$)/")" "$(pquery --folded --focus "^$hot\$")"
		same "$(stacks)" "$({ stacks --focus "^$hot\$"; stacks --ignore "^$hot\$"; } | add_up)"
		same "$(truth_of cpu-clock "\$7 ~ /;$hot\$/")" "$(pquery --folded --symbol "$hot")"
	done
}

test_children_count_a_sample_once() {
	local seed
	for seed in 1 2 3; do
		workload $seed
		same "$(model 'delete seen; for (i = 2; i <= n; i++) if (!seen[f[i]]++) print f[i]')" \
			"$(pquery --children --sort symbol --format json | jq -r '.events[].rows[] | "\(.symbol) \(.total_samples)"' | add_up)"
		same "$(rows symbol | add_up)" "$(rows symbol --children | grep -v ' 0$' | add_up)"
	done
}

test_callers_and_callees_hold_each_sample_once() {
	local seed view
	for seed in 1 2 3; do
		workload $seed
		for view in --callers --callees; do
			same "$(grep -cE ";$hot(;|\$)" truth)" "$(pquery $view "$hot" --format json | jq '[.events[].rows[].samples] | add')"
		done
	done
	with_app <<-EOF
		sample chain=U,0x10610,0x10520,0x10520,0x10420 times=5
		sample chain=U,0x10510,0x10420 times=3
		sample chain=U,0x10610,0x10420 times=2
	EOF
	pidx build -q
	neighbours() { pquery "$@" --format json | jq -r '[.events[].rows[] | "\(.symbol)=\(.samples)"] | join(" ")'; }
	same 'mid=5 main=2' "$(neighbours --callers leaf)"
	same 2 "$(pquery --callers leaf -g none | grep -vc '^#')"
	same 'leaf=5 [self]=3' "$(neighbours --callees mid --merge-recursive)"
}

test_merging_changes_no_total() {
	local merge
	workload 4
	for merge in --merge-recursive --merge-recursive=indirect; do
		[ "$(stacks $merge | wc -l)" -lt "$(stacks | wc -l)" ]
		same "$(model 'print f[n]')" "$(stacks $merge | sed 's/.*;//' | add_up)"
		same "4000 4000" "$(total --tree $merge) $(total --children $merge)"
	done
}

test_max_stack_keeps_the_innermost_frames() {
	workload 5
	same "$(model 'print f[1] (n > 2 ? ";" f[n - 1] : "") ";" f[n]')" "$(stacks --max-stack 2)"
}

test_tree_holds_every_stack() {
	workload 6
	same "$(model 'sub(/^[^;]*;/, "", $7); print $7')" "$(pquery --tree -g graph,0 --format json | jq -r '
		def paths(above): (above + [.frames[] | .symbol? // .]) as $path | (.children // []) as $below |
			"\($path | join(";")) \(.samples - ([$below[].samples] | add // 0))", ($below[] | paths($path));
		.events[].rows[].callgraph | paths([])' | grep -v ' 0$' | add_up)"
}

test_samples_come_in_time_order() {
	workload 7
	same "$(awk '{ print $5, $3, $4, $6, $7 }' truth | sort -n)" "$(pquery --samples --format json |
		jq -r '.samples[] | "\(.time_ns) \(.tid) \(.cpu) \(.period) \([.comm] + .stack | join(";"))"' | tee listed | sort -n)"
	sort -c -s -n -k 1,1 listed
}

test_timeline_adds_up_and_finds_the_spike() {
	local by
	workload 8
	for by in thread function; do
		same true "$(pquery --timeline=$by --weight samples --format json | jq '[.events[].rows[] | .samples == (.series | add)] | all')"
	done
	with_app <<-EOF
		sample t=1000000000 chain=U,0x10410
		sample t=2500000000 chain=U,0x10610 times=9
		sample t=4000000000 chain=U,0x10510
	EOF
	pidx build -q
	same 'leaf 9' "$(rows symbol --time "$(pquery --timeline | sed -n 's/.*--time //p')")"
}

test_jobs_change_no_view() {
	local view
	mkperf random perf.data --samples 70000 --processes 6 --depth 7 --functions 20 --symfs root
	pidx build -q --symfs root
	for view in --children --tree --timeline=function --samples --flamegraph '--export speedscope' '--export firefox' '--diff perf.data'; do
		# shellcheck disable=SC2086
		same "$view $(pquery $view -j 1 | cksum)" "$view $(pquery $view -j 5 | cksum)"
	done
}

test_samples_are_streamed_in_constant_memory() {
	local samples sizes=()

	[[ $BUILD != */address* && $BUILD != */thread ]] || skip 'the sanitizers have memory of their own'
	# The first are enough to fill the caches of text.
	for samples in 800000 2400000; do
		mkperf random perf.data --samples $samples --depth 4 --functions 10
		pidx build -q 2>/dev/null
		# The pages of the index that were read count too, and are taken off.
		/usr/bin/time -o peak -f %M pquery --samples -j 2 >/dev/null
		sizes+=($(($(cat peak) - $(stat -c %s perf.data.pidx) / 1024)))
	done
	((sizes[1] < sizes[0] + 4096)) || fail "it grew from ${sizes[0]} to ${sizes[1]} KB"
}

test_several_inputs_add_up() {
	local seed
	for seed in 1 2; do
		mkperf random $seed.data --seed $seed --samples 900 --hostname host$seed --symfs root$seed
		pidx build -q $seed.data --symfs root$seed
	done
	same "$({ stacks -i 1.data; stacks -i 2.data; } | add_up)" "$(stacks -i 1.data -i 2.data)"
	same "$({ rows dso,symbol -i 1.data; rows dso,symbol -i 2.data; } | add_up)" "$(rows dso,symbol -i 1.data -i 2.data | sort)"
	same $'host1 900\nhost2 900' "$(rows host -i 1.data -i 2.data | sort)"
}

test_user_kernel_and_dso() {
	with_app <<-EOF
		sample chain=U,0x10610 times=3
		sample kernel chain=K,0xffffffff81000010,U,0x10410 times=2
	EOF
	same '3 2 3' "$(total --user) $(total --kernel) $(total --dso app)"
	refuses 1 'the nearest are: leaf' pquery --symbol laef
	refuses 1 'the nearest are: leaf' pquery --callers laef
	refuses 1 'not one function' pquery --callers '[unknown]'
}

test_diff_matches_functions_of_a_renamed_binary() {
	with_app <<-EOF
		sample chain=U,0x10610,0x10420 period=10 times=400
		sample chain=U,0x10510,0x10420 period=10 times=200
	EOF
	mv perf.data base.data
	mkperf script perf.data <<-EOF
		symbol at=0x400 size=0x100 : leaf
		symbol at=0x500 size=0x100 : main
		symbol at=0x600 size=0x100 : mid
		elf id=new : $PWD/app2
		exec pid=10 : app
		mmap id=new start=0x10000 : $PWD/app2
		sample chain=U,0x10410,0x10520 period=10 times=700
		sample chain=U,0x10610,0x10520 period=10 times=195
	EOF
	same $'leaf 4000 7000 3000 false\nmid 2000 1950 -50 true' "$(pquery --diff base.data --format json |
		jq -r '.events[].rows[] | "\(.symbol) \(.base_period) \(.period) \(.change) \(.within_noise)"')"
	same $'app;main;leaf 400 700\napp;main;mid 200 195' "$(stacks --diff base.data)"
	pquery --diff base.data --fail-above 60 >/dev/null
	pquery -i base.data --diff perf.data --fail-above 1 >/dev/null
	exits 1 pquery --diff base.data --fail-above 40 >/dev/null 2>errors
	has "$(cat errors)" 'grown by 50.00%'
}

test_annotate_needs_no_binary() {
	cp "$TESTS/programs/branches.c" moved.c
	gcc -g -O0 -fno-omit-frame-pointer -pthread "$PWD/moved.c" -o app
	record --all-user -- ./app child
	pidx build -q
	mkdir elsewhere
	mv moved.c elsewhere
	rm app perf.data
	same true "$(pquery -i perf.data.pidx --annotate leaf --format json |
		jq '.events[].rows[] | .samples > 0 and .samples == ([.lines[].samples] | add) and .samples == ([.instructions[].samples] | add)')"
	lacks "$(pquery -i perf.data.pidx --annotate leaf)" 'volatile int i'
	has "$(pquery -i perf.data.pidx --annotate leaf --source-dir "$PWD=elsewhere")" '% +[0-9]+ +12 .*volatile int i'
}

test_annotate_names_the_targets_of_calls() {
	local mid leaf

	compile app chain.c -no-pie
	read -r leaf mid < <(nm app | awk '$3 == "leaf" || $3 == "mid" { printf "0x%s ", $1 } END { print "" }')
	printf 'mmap start=0x400000 length=0x10000 : /app\nsample ip=%d\nsample ip=%d\n' "$mid" $((leaf + 1)) | mkperf script perf.data
	pidx build -q --symfs .
	has "$(pquery --annotate mid)" "call.* $(printf %#x "$leaf") <leaf>$"
}

test_annotate_of_a_foreign_architecture() {
	local address
	echo 'int triple(int x) { return x * x * x; } void _start(void) {}' >app.c
	mkdir root
	aarch64-linux-gnu-gcc -g -O1 -nostdlib -static-pie app.c -o root/app
	address=0x$(aarch64-linux-gnu-nm root/app | awk '$3 == "triple" { print $1 }')
	printf 'mmap start=0x100000 length=0x10000 : /app\nsample ip=%d\n' $((0x100004 + address)) | mkperf script perf.data --arch aarch64
	pidx build -q --symfs root
	has "$(pquery --annotate triple)" '100.00% +1 +[0-9a-f]+: +mul +w0, '
}

# Large enough for threads to share the branches, and for the output to come in many pieces.
test_large_trees_hold_every_stack() {
	local order seed=0 from_text

	# Each fork's first line has its weight, and is indented by its depth.
	# shellcheck disable=SC2016
	from_text='function leave(to) { for (; depth > to; depth--) { if (own[depth]) print path[depth], own[depth] } }
		/^ +[0-9.]+%/ { leave(0); own[depth = 1] = $2; path[1] = ""; next }
		match($0, /--[0-9]+--/) { leave((RSTART - 14) / 11 - ((RSTART - 14) % 11) / 11 + 1); weight = substr($0, RSTART + 2) + 0
			own[depth] -= weight; own[++depth] = weight; path[depth] = path[depth - 1] }
		match($0, /f[0-9]+$/) { path[depth] = path[depth] (path[depth] ? ";" : "") substr($0, RSTART) }
		END { leave(0) }'
	for order in caller callee; do
		mkperf random perf.data --seed $((++seed)) --samples 12000 --depth 14 --symfs root --truth truth
		pidx build -q --symfs root
		awk -v order=$order '{ n = split($7, frame, ";"); line = ""
			for (i = 2; i <= n; i++) line = line (i > 2 ? ";" : "") frame[order == "caller" ? i : n + 2 - i]
			print line, 1 }' truth | add_up >wanted
		same "$(cat wanted)" "$(pquery --sort comm -g graph,0,count,$order -j 3 | awk "$from_text" | add_up)"
		same "$(cat wanted)" "$(pquery --sort comm -g graph,0,$order -j 3 --format json | jq -r '
			def chains($above): ($above + .frames) as $all | (.samples - ([.children[].samples] | add // 0) |
				select(. > 0) | "\($all | join(";")) \(.)"), (.children[] | chains($all));
			.events[].rows[].callgraph | chains([])' | add_up)"
	done
}

test_samples_without_times_keep_their_order() {
	local jobs

	seq 100000 | awk 'BEGIN { print "event fields=0x23" } { print "sample chain=U," 4096 + $1 }' | mkperf script perf.data
	for jobs in 1 4; do
		pidx build -q -j $jobs 2>/dev/null
		same "$(seq 4097 104096 | cksum)" "$(pquery --samples | awk '/^\t/ { print "0x" $1 }' | xargs printf '%d\n' | cksum)"
	done
}

test_perf_spellings_of_trees_and_totals() {
	with_app <<-EOF
		sample chain=U,0x10610,0x10520,0x10620,0x10420 times=3
		sample chain=U,0x10410
	EOF
	same "$(pquery --children)" "$(pquery --children -g none)"
	same "$(pquery --children)" "$(pquery --children --merge-recursive=indirect)"
	same "$(pquery -g caller)" "$(pquery -g -G)"
	has "$(pquery -g --format csv)" ',leaf,[^,]*,3,[0-9]+,75.00,$'
	refuses 2 'goes with --timeline' pquery --buckets 5
}

test_a_percent_limit_of_zero_cuts_nothing() {
	with_app <<-EOF
		sample chain=U,0x10510,0x10410 period=1000000
		sample chain=U,0x10610,0x10410 period=1
	EOF
	pidx build -q
	for view in --tree --flamegraph; do
		lacks "$(pquery $view --format json)" '"leaf"'
		has "$(pquery $view --format json --percent-limit 0)" '"leaf"'
	done
}
