# make            the commands and libraries, in build/
# make test       all tests; with SANITIZE=address,undefined or SANITIZE=thread under those;
#                 with ONLY=PATTERN those that match
# make lint       clang-format, clang-tidy, shellcheck, ESLint and tsc
# make demo       the main job, on an example and on a fresh recording
# make bench      timings beside perf, samply and hotspot
# make install    under PREFIX and DESTDIR; also make uninstall
# make deb        a Debian package, in build/
# make cross      builds for i386, s390x and arm64, checked under qemu against the native one
# make fresh      the README's two commands, in new roots of the Debian releases in SUITES

# Each has a link rule below, and a manual in docs/.
COMMANDS := pidx pquery pview
VERSION := $(shell sed -n 's/.*PIDX_VERSION "\(.*\)"/\1/p' include/pidx/error.h)
SONAME := libpidx.so.0

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
# With the address sanitizer, -O2 -g takes three times as long to compile.
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
# The sanitizers do not see into fortified calls.
CPPFLAGS ?= $(if $(SANITIZE),,-D_FORTIFY_SOURCE=2)

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(WERROR),-Werror)
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# One set of objects serves the commands and the shared library.
CODE := -fPIC -fno-semantic-interposition -fstack-protector-strong -fstack-clash-protection

QUERY_PACKAGES := lmdb libxxhash libutf8proc libdeflate
BUILD_PACKAGES := libelf libdw libzstd liblzma
PACKAGE_FLAGS := $(shell pkg-config --cflags $(QUERY_PACKAGES) $(BUILD_PACKAGES) libmicrohttpd) \
	$(shell pkg-config --cflags-only-I ncursesw)
QUERY_LIBS := $(shell pkg-config --libs $(QUERY_PACKAGES)) -liberty -lm
BUILD_LIBS := $(shell pkg-config --libs $(BUILD_PACKAGES)) $(QUERY_LIBS)

LINK = $(CC) $(CFLAGS) $(SANITIZER) -pthread $(if $(filter %.so,$@),-shared,-pie) \
	-Wl,--as-needed,-z,relro,-z,now $(LDFLAGS) -o $@ $(filter %.o %.a,$^)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

# The query half never sees a recording or an ELF file, so pquery starts without their libraries.
QUERY_HALF := $(BUILD)/libpidx-query.a
BUILD_HALF := $(BUILD)/libpidx-build.a
QUERY_OBJECTS := $(call objects,$(patsubst %,src/%/*.c,base trace index rows spans waits lookup identity join causes where branches query query/* output output/*))
BUILD_OBJECTS := $(call objects,$(patsubst %,src/%/*.c,arch perfdata timeline symbols unwind build))
OPTIONS := $(call objects,src/options/*.c)
CLI := $(call objects,$(filter-out $(foreach name,$(COMMANDS),src/cli/$(name)%),$(wildcard src/cli/*.c))) $(OPTIONS)
WRITER := $(call objects,tools/writer/*.c)

.PHONY: all test lint format demo bench cross fresh clean
.DELETE_ON_ERROR:

all: $(COMMANDS:%=$(BUILD)/%) $(BUILD)/libpidx.so $(BUILD)/mkperf

$(QUERY_HALF): $(QUERY_OBJECTS)
$(BUILD_HALF): $(BUILD_OBJECTS)
$(QUERY_HALF) $(BUILD_HALF):
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/libpidx.so: $(BUILD_OBJECTS) $(QUERY_OBJECTS) tools/install/libpidx.map
	$(LINK) -Wl,-soname,$(SONAME),--version-script,$(filter %.map,$^) $(BUILD_LIBS)

$(BUILD)/pidx: $(call objects,src/cli/pidx*.c src/record/*.c) $(CLI) $(BUILD_HALF) $(QUERY_HALF)
	$(LINK) $(BUILD_LIBS)

$(BUILD)/pquery: $(call objects,src/cli/pquery*.c) $(CLI) $(QUERY_HALF)
	$(LINK) $(QUERY_LIBS)

$(BUILD)/pview: $(call objects,src/cli/pview*.c src/explore/*.c src/view/*.c src/tui/*.c src/tui/*/*.c) $(CLI) $(QUERY_HALF)
	$(LINK) $(QUERY_LIBS) $(shell pkg-config --libs libmicrohttpd ncursesw)

$(BUILD)/mkperf: $(call objects,tools/mkperf/*.c) $(WRITER)
	$(LINK) $(BUILD_LIBS)

$(BUILD)/bench-api: $(call objects,bench/api.c) $(QUERY_HALF)
	$(LINK) $(QUERY_LIBS)

$(BUILD)/bench-terminal: $(call objects,bench/terminal.c)
	$(LINK) -lutil

$(BUILD)/unit-tests: $(call objects,tests/unit/*.c src/tui/command_lines.c) $(WRITER) $(OPTIONS) $(BUILD_HALF) $(QUERY_HALF)
	$(LINK) $(BUILD_LIBS) $(shell pkg-config --libs cmocka)

$(BUILD)/obj/%.o: %.c GNUmakefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(if $(filter src/%,$<),,-Itools) $(PACKAGE_FLAGS) $(WARNINGS) $(CPPFLAGS) \
		$(CODE) $(CFLAGS) $(SANITIZER) -pthread -MMD -MP -c -o $@ $<

$(BUILD)/obj/src/output/flame/flame_svg.o: src/output/flame/flame_svg.js
$(BUILD)/obj/src/view/page.o: $(wildcard src/view/page/*)

WEB_TOOLS := tests/web/node_modules/.package-lock.json
$(WEB_TOOLS): tests/web/package-lock.json
	npm ci --silent --ignore-scripts --no-audit --prefix tests/web

test: all $(BUILD)/unit-tests $(WEB_TOOLS)
	tests/run $(BUILD) '$(ONLY)'

demo: all
	tools/demo

bench: all $(BUILD)/bench-api $(BUILD)/bench-terminal $(WEB_TOOLS)
	bench/run $(BUILD) $(ONLY)

cross: all
	+tools/cross $(BUILD) i386 s390x arm64/stable

SUITES := bookworm stable
fresh:
	tools/fresh-roots $(BUILD)/fresh $(SUITES)

include tools/install/install.mk

C_FILES = $(shell find src include tools tests bench docs -name node_modules -prune -o \( -name '*.[ch]' -o -name '*.cc' \) -print)
SCRIPTS = $(shell grep -rlE --exclude-dir=node_modules '^.!/(usr/)?bin/(env )?(ba)?sh|^. shellcheck shell' .ci tools tests bench)
TIDY = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint: $(TIDY) $(WEB_TOOLS)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck --external-sources $(SCRIPTS)
	tests/web/node_modules/.bin/eslint --max-warnings 0 -c tests/web/eslint.config.js src tests bench
	tests/web/node_modules/.bin/tsc -p tests/web

# With its default of 225,000 steps a function, the analyzer alone takes a quarter of CI's time.
ANALYZER_STEPS ?= 50000
$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	clang-tidy --quiet $< -- $(LANGUAGE) -Itools $(PACKAGE_FLAGS) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)
	@mkdir -p $(@D) && touch $@

format:
	clang-format -i $(C_FILES)

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

-include tests/fuzz/fuzz.mk
