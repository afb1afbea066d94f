# shellcheck shell=bash
# The installed perf as the oracle, on fresh recordings.

# perf_rows KEYS [OPTION]...: as `rows` prints them, sorted.
perf_rows() {
	perf report --stdio --no-children --no-group -g none -q -t $'\t' -F "sample,$1" --sort "$@" 2>/dev/null |
		awk -F '\t' 'NF > 1 { key = ""; for (i = 2; i <= NF; i++) { gsub(/^ +| +$|\[[.k]\] /, "", $i); key = key $i " " }
			sub(/- +- $/, "", key); sum[key] += $1 } END { for (key in sum) print key sum[key] }' | sort
}

our_rows() {
	rows "$@" | awk '{ count = $NF; $NF = ""; sum[$0] += count } END { for (key in sum) print key sum[key] }' | sort
}

same_places_and_functions() {
	same "$(perf_rows comm,dso)" "$(our_rows comm,dso)"
	same "$(perf_rows dso,symbol | grep -E '^app [a-z]+ ')" "$(our_rows dso,symbol | grep -E '^app [a-z]+ ')"
	has "$(our_rows dso,symbol)" '^app leaf '
}

test_tables() {
	compile app branches.c -pthread
	record -g --sample-cpu -- ./app
	same_places_and_functions
	same "$(perf_rows dso,symbol | sed -n '/^\[kernel/p')" "$(our_rows dso,symbol | sed -n '/^\[kernel/p')"
	same "$(perf_rows cpu,comm | sed -E 's/^0*([0-9])/\1/')" "$(our_rows cpu,comm)"
}

test_many_short_processes() {
	# shellcheck disable=SC2016
	record -g -- sh -c 'for i in $(seq 150); do ls -l /usr/bin | sort | tail -n 1; done >/dev/null'
	same "$(perf_rows comm,dso)" "$(our_rows comm,dso)"
}

# The tree under leaf, without the mark that perf 6.1 puts on its line for the remainder.
tree_under_leaf() {
	awk '/\[[.k]\] / { inside = / leaf *$/; next } inside && NF' | sed 's/ (inlined)$//; s/ *$//'
}

test_call_graphs() {
	local spec
	compile app branches.c -pthread
	record -g --all-user -- ./app child
	# Branches of one weight may come in either order, and only pidx says where an unnamed frame is.
	normal() { tree_under_leaf | sed -E 's/(libc.so.6\+)?0x[0-9a-f]+|\[unknown\]|([-; ])0$/\2?/g; s/^[ |]*//' | sort; }
	for spec in fractal,3,callee graph,3,callee graph,3,caller fractal,3,caller flat,3,callee folded,3,caller,count; do
		echo "with $spec"
		same "$(perf report --stdio --no-children --no-inline --sort dso,sym -g $spec 2>/dev/null | normal)" \
			"$(pquery --no-inline --callgraph=$spec | normal)"
	done
	has "$(pquery -g graph,3 | tree_under_leaf)" '%--other$'
}

test_other_forms() {
	local form
	compile app branches.c -pthread
	for form in -z --threads '--threads -z' --buildid-mmap '-e {task-clock,page-faults}' '-d --call-graph dwarf,512'; do
		rm -rf perf.data
		# shellcheck disable=SC2086
		record $form -- ./app child
		echo "with $form"
		same_places_and_functions
	done
	rm perf.data.pidx
	perf record -q -N -e cpu-clock -g -o - -- ./app child | tee perf.data | pidx build -q - -o piped.pidx
	same "$(stacks)" "$(stacks -i piped.pidx)"
	mostly 60 ';work;.*(leaf|mid) ' "$(stacks -i piped.pidx)"
}

test_part_of_a_threads_folder_is_refused() {
	record --threads -- true
	refuses 1 'name the folder' pidx build perf.data/data
}

test_sample_read_group() {
	local options
	compile app chain.c
	may_record
	for options in '' '--overwrite --no-inherit -F 20'; do
		# shellcheck disable=SC2086
		perf record -q -N $options -e '{cpu-clock,task-clock}:S' -- ./app 3000
		same "$(perf report --stdio --no-group 2>/dev/null | awk '/^# Event count/ { print $NF }')" \
			"$(pquery --format json | jq '.events[].period')"
	done
}

test_header() {
	record -k mono -z -- true
	# Newer versions of perf name an event's type and config, and mention empty lists of BPF programs.
	tidy() {
		sed -E 's/, ,/,/; s/ \((PERF_[A-Z_]*|software)\)//g; s/ config = 0,//; s/ +/ /g; s/ $//' |
			grep -vE '^#$|^# (=|captured on|reference time|build-id|missing f|b.* empty$)' | sort
	}
	same "$(perf report --header-only -I | tidy)" "$(pidx info | grep '^#' | tidy)"
}

test_killed_recorder() {
	compile app chain.c
	may_record
	# shellcheck disable=SC2016
	exits 137 perf record -q -N -e cpu-clock -F 10000 -m 2 -g -- sh -c './app 2000; kill -9 $PPID'
	has "$(pidx build 2>&1)" 'the recorder did not finish'
	mostly 80 ';main;mid;leaf ' "$(stacks)"
}

test_self_and_children_percentages() {
	compile app branches.c -pthread
	record -g -- ./app child
	same "$(perf report --stdio --children --no-inline -g none -q --sort dso,sym 2>/dev/null | awk '$3 == "app" && $5 ~ /^[a-z]+$/ { print $1, $2, $5 }' | sort)" \
		"$(pquery --children | awk '$4 == "app" && $6 ~ /^[a-z]+$/ { print $1, $2, $6 }' | sort | tee ours)"
	has "$(cat ours)" ' work$'
}

test_time_windows() {
	local window
	compile app branches.c -pthread
	# perf needs the first and last time in the header, and writes them only as it gathers build-ids.
	record -g --no-buildid-mmap -- ./app child
	for window in 10%-35% 25%/3 "$(perf script -G -F time | awk 'NR == 50 { first = $1 } NR == 300 { print first "," $1 }' | tr -d :)"; do
		echo "with $window"
		same "$(perf_rows comm,dso --time "$window")" "$(our_rows comm,dso --time "$window")"
	done
}

# The newest perf pads the tid further, and gives a frame's run-time address in place of its offset.
in_any_version() {
	if [[ $(perf --version) != *' 6.1.'* ]]; then sed -E 's/^\t *[0-9a-f]*([0-9a-f]{3}) /\t\1 /; s/ +/ /g'; else cat; fi
}

test_samples_are_those_of_perf_script() {
	local options
	compile app branches.c -pthread
	# Aliases and PLT stubs get other names from perf, so only the program's own are compared.
	normal() { in_any_version | sed -E '/ [a-z]+\+0x[0-9a-f]+ \([^ ]*\/app\)$/!s/^(.*[0-9a-f]+) [^ ]+ (\([^ ]*\))$/\1 \2/' | sed -z 's/\n\t/\t/g' | sort; }
	for options in -g '-g --sample-cpu' --sample-cpu; do
		# shellcheck disable=SC2086
		record --all-user $options -- ./app child
		echo "with $options"
		same "$(perf script --no-inline | normal)" "$(pquery --samples --no-inline | normal)"
		# perf leaves samples of one time, and any that came late, in the order of the file.
		pquery --samples --format tsv | tail -n +2 | cut -f 4 | sort -nc
	done
}

# Without the padding that perf leaves around a separator.
separated() {
	sed -E 's/ *; */;/g; s/^ +| +$//g; /^$/d' | sort
}

test_chosen_columns() {
	local columns=(-q -f -t ';' -F 'overhead,sample,period,comm,dso')

	compile app branches.c -pthread
	record --all-user -- ./app child
	same "$(perf report --stdio "${columns[@]}" --sort comm,dso 2>/dev/null | separated)" "$(pquery "${columns[@]}" | separated)"
	has "$(pquery "${columns[@]}")" '^[0-9.]+%;[0-9]+;[0-9]+;a worker;app$'
}

test_events_side_by_side() {
	compile app branches.c -pthread
	may_record
	perf record -q -N -e '{cpu-clock,page-faults}' --all-user -- ./app child
	same "$(perf report --stdio --group -q --sort comm,dso 2>/dev/null | awk 'NF { $1 = $1; print }' | sort)" \
		"$(pquery --group -q --sort comm,dso | awk 'NF { $1 = $1; print }' | sort)"
}

test_fields_of_a_tracepoint() {
	may_record
	perf record -q -N -e raw_syscalls:sys_exit -- ls -l /usr >/dev/null 2>&1 || skip "perf may not record tracepoints here"
	same "$(perf report --stdio -q -n --sort raw_syscalls:sys_exit.id/raw,raw_syscalls:sys_exit.ret/raw 2>/dev/null |
		awk 'NF { print $3, $4, $2 }' | sort)" "$(our_rows id,ret)"
	same "$(perf script -F trace | awk '$4 < 0 { n++; sum += $4 } END { print n, sum }')" \
		"$(pquery --where 'ret < 0' --stats ret --sort event --format json | jq -r '.events[0].rows[0].stats | "\(.count) \(.sum)"')"
}

test_latency_and_parallelism() {
	[[ $(perf report -h 2>&1 || true) = *--latency* ]] || skip "this perf has no --latency"
	compile app branches.c -pthread
	record --latency -- ./app
	same "$(perf_rows parallelism,comm)" "$(our_rows parallelism,comm)"
	{
		perf report --stdio -q -t , -F latency,comm --sort comm | sed -nE 's/^ *([0-9.]+)% *, *(.*[^ ]) *$/\2,\1/p'
		pquery --latency --sort comm --format json | jq -r '.events[].rows[] | "\(.comm),-\(.percent)"'
	} | awk -F , '{ gap[$1] += $2 } END { for (comm in gap) if (gap[comm] ^ 2 > 0.0004) exit 1; exit NR < 4 }'
}
