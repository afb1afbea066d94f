# shellcheck shell=bash
# Totals: the trees of --children, and the lines and instructions of --annotate.

# totals_model PROGRAM: runs it on each true stack, root first in f[2..n], and counts what it prints.
totals_model() {
	awk "{ n = split(\$7, f, \";\"); $1 }" truth | sed 's/$/ 1/' | add_up
}

# chains_by_row ORDER: each row's function, and each chain under it with its samples.
chains_by_row() {
	pquery --children -g "folded,0,$1" --format json |
		jq -r '.events[].rows[] | .symbol as $row | .callgraph.children[] |
			"\($row) \(.frames | map(sub("^0x.*"; "[unknown]")) | join(";")) \(.samples)"' | add_up
}

test_totals_agree_with_the_model() {
	local seed

	for seed in 1 2 3 4; do
		mkperf random perf.data --seed $seed --samples 1500 --depth $((3 * seed)) --functions 9 --symfs root --truth truth
		pidx build -q --symfs root
		same "$(totals_model 'delete seen; for (i = 2; i <= n; i++) if (!seen[f[i]]++) {
			chain = ""; for (j = f[i] == f[n] ? 2 : i; j <= n; j++) chain = chain ";" f[j]; print f[i], substr(chain, 2) }')" \
			"$(chains_by_row caller)"
		same "$(totals_model 'delete seen; for (i = n; i > 1; i--) if (!seen[f[i]]++) {
			chain = ""; for (j = i; j > 1; j--) chain = chain ";" f[j]; print f[i], substr(chain, 2) }')" \
			"$(chains_by_row callee)"
		same "$(totals_model 'delete seen; for (i = 2; i <= n; i++) if (f[i] ~ /^f/ && !seen[f[i]]++) print f[i]')" \
			"$(pquery --annotate "$(seq -s , -f f%g 0 8)" --format json |
				jq -r '.events[].rows[] | "\(.symbol) \(.lines | map(.total_samples) | add)"' | sort)"
	done
	same "$(pquery --children -g address -j 1 | cksum)" "$(pquery --children -g address -j 4 | cksum)"
}

# The trees of the program's own functions. Branches of one weight may come in either order, and
# perf 6.1 marks its line for the remainder as inlined.
own_trees() {
	awk '/\[[.k]\] / { row = $NF ~ /^(main|work|mid|other|leaf|recurse)$/ ? $NF : ""; if (row) print row, $1, $2; next }
		row && !/^#/ { sub(/^[ |]*/, ""); sub(/( \(inlined\))? *$/, ""); if (NF) print row, $0 }' |
		sed -E 's/(libc.so.6\+)?0x[0-9a-f]+|\[unknown\]|([-; ])0$/\2?/g' | sort
}

test_trees_of_totals_are_those_of_perf() {
	local spec

	compile app branches.c -pthread
	record -g --all-user -- ./app child
	# Flat chains go from the callee, since perf adds to a chain those that continue it.
	for spec in graph graph,3,callee fractal,3 fractal,3,callee flat,3,callee folded,3 folded,3,callee,count; do
		echo "with $spec"
		same "$(perf report --stdio --children --no-inline --sort dso,sym -g $spec 2>/dev/null | own_trees)" \
			"$(pquery --children --no-inline --callgraph=$spec | own_trees)"
	done
	same "$(pquery --children -g graph,0.5,caller)" "$(pquery --children -g)"
	has "$(pquery --children -g | own_trees)" '^work --[0-9.]+%--(other|recurse)$'
}

# weighed KIND FUNCTION [OPTION]...: line, self and total of the lines or instructions that have weight.
weighed() {
	pquery --format json --annotate "${@:2}" | jq -r --arg kind "$1" \
		'[.events[].rows[][$kind][] | select(.total_samples > 0) | "\(.line):\(.samples)/\(.total_samples)"] | join(" ")'
}

# Samples of a program whose main, in a file of its own, calls a function that calls itself.
recursive_recording() {
	local base=$((0x10000000)) first after_main in_down after_down

	printf 'void down(int n);\nint main(void) {\ndown(3);\nreturn 0; }\n' >main.c
	printf 'void down(int n) {\nif (n)\ndown(n - 1);\n}\n' >down.c
	gcc -O0 -g -fno-omit-frame-pointer -pie -fPIE main.c down.c -o app
	touch -d '2 minutes ago' main.c down.c
	touch -d '1 minute ago' app
	# The address of each call, and the one after it: in main, and then in down.
	read -r _ after_main in_down after_down < <(objdump -d --no-show-raw-insn app | awk -F '[: \t]+' 'after { print "0x" $2; after = 0 }
		/(call|bl).*<down>$/ { print "0x" $2; after = 1 }' | xargs)
	first=0x$(nm app | awk '$3 == "down" { print $1 }')
	mkperf script perf.data --arch "$(uname -m)" <<-EOF
		mmap start=$base length=0x4000 : $PWD/app
		sample chain=U,$((base + first)),$((base + after_down)),$((base + after_down)),$((base + after_main)) times=5
		sample chain=U,$((base + in_down)),$((base + after_down)),$((base + after_main)) times=2
	EOF
	pidx build -q --symbol-path app
}

test_recursion_counts_once_for_a_line_and_an_instruction() {
	recursive_recording
	same '1:5/5 3:2/7' "$(weighed lines down)"
	same '1:5/5 3:2/7' "$(weighed instructions down)"
	same '1:5/5 3:2/7' "$(weighed lines down --merge-recursive)"
	has "$(pquery --annotate down)" '100.00% +7 +28.57% +2 +3  down\(n - 1\);$'
	has "$(pquery --annotate down --format csv)" 'down.c,3,,down\(n - 1\);,2,[0-9]+,28.57,7,[0-9]+,100.00,'
}

test_a_function_without_samples_of_its_own_is_annotated() {
	recursive_recording
	same '3:0/7' "$(weighed lines main)"
	same '3:7/7' "$(weighed lines main --hide down)"
	has "$(pquery --annotate main)" '100.00% +7 +3  down\(3\);$'
	has "$(pquery --annotate main)" '^# No instructions: '
	sed -i '1i // a new line' main.c
	touch -d '1 hour ago' main.c
	same 'changed null' "$(pquery --annotate main --format json | jq -r '.events[].rows[].lines[] | "\(.source) \(.text)"')"
}

test_inlined_code_counts_for_the_line_that_calls_it() {
	compile app inlined.c -O2 -g
	sample_instructions app work
	pidx build -q --symbol-path app
	lacks "$(weighed lines work)" '\b(7|13|14):'
	has "$(weighed lines work)" '\b21:([1-9][0-9]*)/\1\b'
	has "$(weighed lines work --inline)" '\b21:0/[1-9]'
	has "$(weighed lines work --no-inline)" '\b7:([1-9][0-9]*)/\1\b'
	has "$(weighed lines outer)" '\b13:0/[1-9]'
}
