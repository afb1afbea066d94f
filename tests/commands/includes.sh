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
