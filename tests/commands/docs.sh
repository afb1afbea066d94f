# shellcheck shell=bash
# The commands in the `console` blocks of the docs work, and print the words that are shown.

DOCS=$TESTS/../docs

# Figures, units, the sampled event and the count of further rows differ from run to run.
words_of() {
	sed -E "/ more rows /d; s/event '[^']*'//; s/cpu-clock(:p+)?//g; s/\+0x[0-9a-f]+//" | grep -oP '(?<![\w.])[A-Za-z_][\w-]*' |
		grep -vxE '[num]?s' | sort -u || true
}

# write_steps PAGE [HEADING]: a file for each command of the page or section, and one for the output that is shown.
write_steps() {
	awk -v heading="${2-}" '
		/^## / { section = substr($0, 4) }
		/^```/ { inside = /console/ && (heading == "" || section == heading); next }
		inside && /^\$ / { step = sprintf("step.%02d", ++count); print substr($0, 3) >step; printf "" >(step ".shown"); next }
		inside { print >(step ".shown") }
		END { exit !count }' "$DOCS/$1"
}

# follow PAGE [HEADING]: runs those commands. No table is cut, since the order of its rows may vary.
# A page that begins with the recording that the last one made takes that over.
follow() {
	local step missing

	write_steps "$@"
	for step in step.[0-9][0-9]; do
		echo "$1: $(cat "$step")"
		if cmp -s "$step" recorded.by; then
			cp recorded.output printed
		else
			eval "$(sed -E 's/ --limit [0-9]+//; s/^(.*) \|\| echo /exits 1 \1 \&\& echo /' "$step")" >printed 2>&1
		fi
		case $(cat "$step") in
		'pidx record'*) cp "$step" recorded.by && cp printed recorded.output ;;
		gcc* | 'perf record'*) rm -f recorded.by ;;
		esac
		missing=$(comm -23 <(words_of <"$step.shown") <(words_of <printed))
		[ -z "$missing" ] || fail "it did not print: $missing, but: $(head -n 20 printed)"
	done
	rm step.*
}

with_shop() {
	cp "$DOCS"/examples/* .
	gcc -O1 -g -pthread shop.c -o shop
}

on_x86() {
	[ "$(uname -m)" = x86_64 ] || skip "other architectures have other instructions and system calls"
}

may_trace() {
	on_x86
	perf record -q -N -e sched:sched_switch -o probe.data -- true >/dev/null 2>&1 || skip "perf may not record tracepoints here"
}

test_samples() {
	may_record
	cp "$DOCS"/examples/* .
	follow guide.md 'A hot spot'
	follow pquery.md
	follow pidx.md
	follow record.md
	follow lines.md
	follow which-file.md
	follow guide.md 'A regression'
}

test_waits() {
	may_trace
	with_shop
	unset MAKEFLAGS
	follow guide.md 'A wait'
	follow ../README.md
	follow waits.md
	follow critical-path.md
}

test_system_calls_and_fields() {
	may_trace
	with_shop
	follow guide.md 'A slow system call'
	follow syscalls.md
	follow fields.md
}

test_missing_frame_pointers() {
	on_x86
	may_record
	with_shop
	follow stacks.md
}

test_branches() {
	on_x86
	with_shop
	llvm-objdump -d --no-show-raw-insn shop | mkperf branches perf.data --binary shop --samples 2000 --depth 32
	follow branches.md
}

test_a_perf_map() {
	printf '%s\n' '70000 100 JS:*parse app.js:3:24' '70000 80 JS:*render app.js:9:23' >perf-4667.map
	mkperf script perf.data <<-EOF
		mmap pid=4667 start=0x70000 length=0x10000 : //anon
		sample chain=U,0x700f0 times=70
		sample chain=U,0x70010 times=30
	EOF
	follow jit.md
}

test_other_machines() {
	local host

	follow guide.md 'A recording from a board'
	for host in 1 2; do
		mkperf random web$host.data --seed $host --samples 2000 --functions 12 --hostname web$host --symfs root$host
		pidx build -q web$host.data --symfs root$host
	done
	follow fleet.md
}

test_no_command_with_output_is_left_out() {
	local page heading

	cd "$DOCS" || return
	for page in ../README.md *.md; do
		# The sections that have commands, and any prompt that is not in a console block.
		awk '/^## / { section = substr($0, 4) } /^```/ { inside = /console/ }
			/^ *\$ / { print inside ? section : "not in a console block: " $0 }' "$page" | uniq |
			while read -r heading; do
				lacks "$heading" '^not in a console block'
				grep -qxF -e "	follow $page" -e "	follow $page '$heading'" "$TESTS/commands/docs.sh" ||
					fail "no test follows '$heading' of $page"
			done
	done
}

test_every_view_and_source_of_rows_has_an_example() {
	local shown options option

	# The commands that have output below them, or that write a file.
	shown=$(awk '/^\$ pquery .* -o / { print } command && !/^(\$ |```|\.\.\.$)/ { print command }
		!/^\.\.\.$/ { command = /^\$ pquery/ ? $0 : "" }' "$DOCS"/*.md)
	options=$(pquery --option-table | awk -F '\t' '$2 ~ /^(Views|Rows,)/ { sub(/, /, "|", $3); print $3 }')
	has "$options" '^--wall$'
	has "$options" '^--tree$'
	for option in $options; do
		has "$shown" " ($option)( |=|\$)"
	done
}

test_links_lead_somewhere() {
	local page link target

	cd "$DOCS" || return
	for page in ../*.md *.md; do
		for link in $(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page" || true); do
			target=$(dirname "$page")/${link%#*}
			[[ $link != '#'* ]] || target=$page
			[ -e "$target" ] || fail "$page: there is no $link"
			[[ $link != *'#'* ]] || has "$(sed -nE 's/^#+ (.*)/\L\1/; T; s/[^a-z0-9_ -]//g; y/ /-/; p' "$target")" "^${link#*#}\$"
		done
	done
}
