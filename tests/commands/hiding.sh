# shellcheck shell=bash
# --show, --hide and their kin, against a naive model of seeded random recordings.

# hiding_case SEED: a recording; `options` that hide at random; and `kept`, the truth less those frames.
# Function fN lies in the binary N % 3.
hiding_case() {
	local binaries=(app liba.so libb.so) show='' hide='' shown=-1 hidden=-1

	mkperf random perf.data --seed "$1" --samples 2500 --processes 4 --depth $((3 + $1 % 4 * 3)) --functions 10 --symfs root --truth truth
	pidx build -q --symfs root
	RANDOM=$1
	options=()
	if (($1 & 1)); then hide="^f[$((RANDOM % 10))$((RANDOM % 10))0]\$" && options+=(--hide "$hide"); fi
	if (($1 & 2)); then show="^f[0-$((2 + RANDOM % 6))]\$" && options+=(--show "$show"); fi
	if (($1 & 4)); then hidden=$((RANDOM % 3)) && options+=(--hide-dso "${binaries[hidden]}"); fi
	if (($1 & 8)); then shown=0 && options+=(--show-dso app); fi
	awk -v show="$show" -v hide="$hide" -v shown="$shown" -v hidden="$hidden" '{
		n = split($7, f, ";")
		stack = ""
		for (i = 2; i <= n; i++) {
			binary = f[i] ~ /^f/ ? substr(f[i], 2) % 3 : 3
			wanted = (show == "" && shown < 0) || (show != "" && f[i] ~ show) || binary == shown
			if (wanted && binary != hidden && (hide == "" || f[i] !~ hide))
				stack = stack ";" f[i]
		}
		print f[1] (stack == "" ? ";[hidden]" : stack)
	}' truth >kept
}

# of_kept PROGRAM: runs it on each kept stack, root first in f[2..n], and counts what it prints.
of_kept() {
	awk -v hot="${hot-}" "{ n = split(\$0, f, \";\"); $1 }" kept | sed 's/$/ 1/' | add_up
}

test_hiding_agrees_with_the_model_in_every_view() {
	local seed hot options

	for seed in 1 2 4 8 7 10 13 15; do
		hiding_case $seed
		echo "with ${options[*]}"
		same "$(of_kept print)" "$(stacks "${options[@]}" | sort)"
		same "$(of_kept 'print f[n]')" "$(rows symbol "${options[@]}" | sort)"
		same "$(of_kept 'print f[1], f[n]')" "$(rows comm,symbol,cpu "${options[@]}" | cut -d ' ' -f 1,2,4 | add_up)"
		same "$(of_kept 'delete seen; for (i = 2; i <= n; i++) if (!seen[f[i]]++) print f[i]')" \
			"$(pquery --children --format json "${options[@]}" | jq -r '.events[].rows[] | "\(.symbol) \(.total_samples)"' | sort)"
		same "$(of_kept 'print f[n]')" "$(pquery --timeline=function --weight samples --format json "${options[@]}" |
			jq -r '.events[].rows[] | "\(.symbol) \(.series | add)"' | sort)"
		same "$(of_kept 'print f[n], n - 1')" "$(pquery --samples --format json "${options[@]}" |
			jq -r '.samples[] | "\(.symbol) \(.stack | length) 1"' | add_up)"
		same "$(of_kept 'print f[n]')" "$(pquery --diff perf.data --format json "${options[@]}" |
			jq -r '.events[].rows[] | select(.samples == .base_samples) | "\(.symbol) \(.samples)"' | sort)"
		same "$(of_kept 'print f[n]')" "$(pquery --export speedscope --weight samples "${options[@]}" |
			jq -r '.shared.frames as $all | .profiles[] | [.samples, .weights] | transpose[] | "\($all[.[0][-1]].name) \(.[1])"' | add_up)"
		same "$(rows addr | sort)" "$(rows addr "${options[@]}" | sort)"

		hot=$(of_kept 'print f[n]' | sort -k 2nr | awk '/^f/ && !seen++ { print $1 }')
		[ -n "$hot" ] || continue
		same "$(of_kept 'if (f[n] == hot) print')" "$(stacks --symbol "$hot" "${options[@]}" | sort)"
		same "$(of_kept 'if (f[n] == hot) print')" "$(stacks --where "symbol == \"$hot\"" "${options[@]}" | sort)"
		same "$(of_kept 'for (i = n; i > 1; i--) if (f[i] == hot) { print i == n ? "[self]" : f[i + 1]; break }')" \
			"$(pquery --callees "$hot" --format json "${options[@]}" | jq -r '.events[].rows[] | "\(.symbol) \(.samples)"' | sort)"
	done
}

test_filters_of_stacks_and_addresses_see_hidden_frames() {
	with_app <<-EOF
		sample chain=U,0x10610,0x10520,0x10420 times=3
		sample chain=U,0x10510,0x10420 times=2
		sample chain=U,0x10610
	EOF
	same $'app;[hidden] 1\napp;main;mid 3' "$(stacks --hide leaf --focus leaf)"
	same 'app;main;mid 2' "$(stacks --hide leaf --ignore leaf)"
	same $'mid 3\n[hidden] 1' "$(rows symbol --hide leaf --ip 0x10610)"
	same $'app;[hidden] 1\napp;mid 5' "$(stacks --hide leaf --max-stack 1)"
	refuses 1 'no frame matches --show laef.*leaf' pquery --show laef
	refuses 1 'no frame matches --show-dso' pquery --show-dso other
	refuses 2 '--hide: .* is not a regular expression' pquery --hide '('
	has "$(pquery --hide leaf,zzz 2>&1)" "hide: nothing matches 'zzz'"
}

test_hiding_inlined_frames() {
	compile app inlined.c -O2 -g
	sample_instructions app work
	pidx build -q --symbol-path app
	same $'outer inlined.c:13;work inlined.c:21' "$(places --hide inner | grep ':13' | sed 's/ (inlined)//g')"
	has "$(places --hide outer | sed 's/ (inlined)//g')" '^inner inlined.c:7;work inlined.c:21$'
	lacks "$(rows srcline --hide inner)" ':7 '
	# The outermost that is kept stands for its frame, in tables too.
	same '[hidden] outer' "$(rows symbol --hide work | cut -d ' ' -f 1 | sort | xargs)"
	has "$(pquery --show inner -g)" '^ +---inner$'
	same '[hidden]' "$(rows symbol --hide work --no-inline | cut -d ' ' -f 1)"
}
