# make fuzz         each of FUZZ_TARGETS for FUZZ_SECONDS, on what earlier runs have found too
# make fuzz-quick   each for FUZZ_RUNS inputs, from the seeds alone
# With -j, targets run side by side.

FUZZ_TARGETS ?= recording elf unwind jitdump text query where cache index tracing
FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 400

.PHONY: fuzz fuzz-quick

fuzz fuzz-quick:
	$(MAKE) CC=clang BUILD=build/fuzz SANITIZE=address,undefined \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=$@/%)

fuzz/%: $(BUILD)/fuzz-% $(BUILD)/seeds
	tests/fuzz/run $(BUILD) $* $(abspath $(BUILD))/corpus/$* -max_total_time=$(FUZZ_SECONDS)

fuzz-quick/%: $(BUILD)/fuzz-% $(BUILD)/seeds
	tests/fuzz/run $(BUILD) $* corpus -seed=1 -runs=$(FUZZ_RUNS)

# clang counts a null pointer plus 0 as an overflow, and the query half steps over empty arrays so.
build/fuzz/obj/src/query/%.o build/fuzz/obj/src/output/%.o: SANITIZER += -fno-sanitize=pointer-overflow

.PRECIOUS: $(BUILD)/fuzz-% $(BUILD)/obj/%.o

$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(call objects,$(addprefix tests/fuzz/,harness.c sampled.c)) $(WRITER) \
		$(BUILD_HALF) $(QUERY_HALF)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=mmap64,--wrap=munmap $(BUILD_LIBS)

$(BUILD)/seeds: tests/fuzz/seeds $(BUILD)/mkperf
	$(RM) -r $@ $@.new
	PATH=$(abspath $(BUILD)):$$PATH tests/fuzz/seeds $@.new
	mv $@.new $@
