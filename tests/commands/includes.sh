# shellcheck shell=bash
# The shape of the source.

# includes FOLDER: a line for each include, from module to module. NAME.c and NAME.h are one module.
includes() {
	(cd "$1" && grep -rE --include='*.[ch]' '^#include "' .) | sed -E 's|^\./(.*)\.[ch]:#include "(.*)\.h".*|\1 \2|'
}

test_no_modules_include_each_other_in_a_circle() {
	includes "$TESTS/../src" | tsort >order
	has "$(cat order)" '^base/error$'
}

test_a_circle_of_includes_would_be_found() {
	mkdir -p src/a src/b
	echo '#include "b/two.h"' >src/a/one.c
	echo '#include "a/one.h"' >src/b/two.h
	includes src >edges
	exits 1 tsort edges >order 2>said
	has "$(cat said)" 'contains a loop'
}

# reaching_past FOLDER ALLOWED: the includes of a folder that lead to none of those folders.
reaching_past() {
	includes "$TESTS/../src" | awk -v from="^$1/" -v allowed="^($2)/" '$1 ~ from && $2 !~ allowed'
}

test_output_sees_only_public_results() {
	same '' "$(reaching_past output 'base|output')"
	has "$(reaching_past query 'base|query')" ' index/'
}

test_views_get_only_their_parts_of_a_report() {
	local owners

	owners=$(includes "$TESTS/../src" | awk '$2 == "query/report" { print $1 }')
	has "$owners" '^query/run$'
	lacks "$owners" '^query/(select|table|stack|code)/'
}
