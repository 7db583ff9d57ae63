# SPDX-License-Identifier: GPL-2.0

FUZZ_OUT := $(OUT)/selftests/fuzz
FUZZ_WARNINGS := $(WARNINGS) -Wno-unused-parameter -Wno-missing-field-initializers

$(FUZZ_OUT)/spec.c: selftests/fuzz/spec.awk Documentation/netlink/specs/hookchain.yaml
	mkdir -p $(@D)
	awk -f $^ >$@

REQUESTS_OBJECTS := $(patsubst %,$(FUZZ_OUT)/%.o,conform message operation requests spec)
REQUESTS_CC = $(CC) $(TOOLS_CPPFLAGS) -Iselftests/fuzz $(CFLAGS) $(FUZZ_WARNINGS) -MMD -MP
PROGRAMS += $(OUT)/bin/fuzz-requests

$(FUZZ_OUT)/%.o: selftests/fuzz/%.c
	mkdir -p $(@D)
	$(REQUESTS_CC) -c $< -o $@

$(FUZZ_OUT)/spec.o: $(FUZZ_OUT)/spec.c
	$(REQUESTS_CC) -c $< -o $@

$(OUT)/bin/fuzz-requests: $(REQUESTS_OBJECTS) $(SELFTEST_OUT)/random.o $(LIB_OBJECTS)
	$(CC) $^ -lbpf -lmnl -o $@

# libFuzzer's targets, which are for the host: see parsers/parsers.h.
PARSERS_OUT := $(OUT)/fuzz$(if $(COVERAGE),-coverage)
PARSERS_CC = clang $(TOOLS_CPPFLAGS) -Iselftests/fuzz -gline-tables-only -fno-pie \
	-fsanitize=address,undefined -fno-sanitize-recover=all $(FUZZ_WARNINGS)

FUZZED := $(patsubst $(OUT)/%,$(PARSERS_OUT)/%,$(HOOKCTL_OBJECTS) $(LIB_OBJECTS))
FAKES := $(patsubst %,$(PARSERS_OUT)/selftests/fuzz/parsers/%.o,heap kernel process system)
HARNESS := $(FAKES) $(PARSERS_OUT)/spec.o \
	$(patsubst %,$(PARSERS_OUT)/selftests/%.o,fuzz/conform fuzz/message tools/random)
FUZZERS := $(patsubst %,$(PARSERS_OUT)/%,commands replies reports)

$(FUZZED): $(PARSERS_OUT)/%.o: %.c
	mkdir -p $(@D)
	$(PARSERS_CC) -fsanitize=fuzzer-no-link -MMD -MP \
		$(if $(COVERAGE),-fprofile-instr-generate -fcoverage-mapping) -c $< -o $@

$(PARSERS_OUT)/selftests/%.o: selftests/%.c
	mkdir -p $(@D)
	$(PARSERS_CC) -O1 -MMD -MP -c $< -o $@

$(PARSERS_OUT)/spec.o: $(FUZZ_OUT)/spec.c
	$(PARSERS_CC) -MMD -MP -c $< -o $@

$(PARSERS_OUT)/renames: $(FAKES)
	nm -j --defined-only $^ | sed -n 's/^fake_\(.*\)/\1 &/p; $$a main hookctl_main' >$@

$(PARSERS_OUT)/%.faked: $(PARSERS_OUT)/%.o $(PARSERS_OUT)/renames
	objcopy --redefine-syms=$(PARSERS_OUT)/renames --rename-section .data=variables \
		--rename-section .bss=variables,alloc,load,contents,data $< $@

$(PARSERS_OUT)/isolated: $(FUZZED:.o=.faked) selftests/fuzz/parsers/harmless
	nm -j --defined-only -g $(filter %.faked,$^) >$@
	! nm -ju $(filter %.faked,$^) | sort -u | grep -vxFf $@ | grep -vxEf $(lastword $^) | \
		sed 's|$$| needs a fake, or a line in $(lastword $^)|' | grep . >&2

$(PARSERS_OUT)/replies $(PARSERS_OUT)/reports: $(PARSERS_OUT)/selftests/fuzz/parsers/mutator.o
$(FUZZERS): $(PARSERS_OUT)/%: $(PARSERS_OUT)/selftests/fuzz/parsers/%.o $(HARNESS) \
		$(PARSERS_OUT)/isolated
	$(PARSERS_CC) -fsanitize=fuzzer $(if $(COVERAGE),-fprofile-instr-generate) -no-pie \
		$(filter %.o,$^) $(FUZZED:.o=.faked) -ljson-c -lmnl -o $@

.PHONY: fuzzers
fuzzers: $(FUZZERS)
	@echo $(PARSERS_OUT)
