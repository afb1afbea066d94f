# shellcheck shell=bash
# The main job, on the ppc64 example, with the commands exactly as the README has them.

tree_under_random() {
	sed -n '/\] __random$/,/^$/p' | sed 's/ *$//'
}

test_top_symbols() {
	mkperf example .
	pidx build perf.data
	same "# Samples: 1000 of event 'cycles', period 1000000000
#
# Overhead       Samples  Shared Object  Symbol
#
    45.00%           450  libc.so.6      [.] __random
    40.00%           400  libc.so.6      [.] vfprintf
    15.00%           150  sprintft       [.] do_my_sprintf" "$(pquery --top-symbols)"
}

test_link_register_makes_two_branches() {
	mkperf example .
	same "    45.00%           450  libc.so.6      [.] __random
            |
            ---__random
               |
               |--60.00%--__random
               |          rand
               |          do_my_sprintf
               |          main
               |          generic_start_main
               |          __libc_start_main
               |          [unknown]
               |
                --40.00%--rand
                          rand
                          do_my_sprintf
                          main
                          generic_start_main
                          __libc_start_main
                          [unknown]" "$(pquery --pid 4667 --callgraph | tree_under_random)"
}

test_merge_recursive_makes_one_chain() {
	mkperf example .
	pidx build perf.data
	same "    45.00%           450  libc.so.6      [.] __random
            |
            ---__random
               rand
               do_my_sprintf
               main
               generic_start_main
               __libc_start_main
               [unknown]" "$(pquery --pid 4667 --callgraph --merge-recursive | tree_under_random)"
	same "$(pquery --callgraph --merge-recursive)" "$(pquery -g merge-recursive)"
}

test_info() {
	mkperf example .
	same '["example","6.1.0","ppc64","big",1000,1]' \
		"$(pidx info --format json | jq -c '[.hostname, .os_release, .arch, .byte_order, .samples, .processes]')"
	has "$(pidx info)" '^# nrcpus online : 4$'
	has "$(pidx info)" '^time span  : 1000.001000000 to 1001.000000000 '
	has "$(pidx info perf.data.pidx)" '^ +1000  4667 sprintft$'
}

test_help_has_examples() {
	has "$(pidx --help)" '^  pidx build board.data --symfs'
	has "$(pidx build --help)" '^Examples:'
	has "$(pquery --help)" '^  pquery --pid 4667 --callgraph --merge-recursive$'
}
