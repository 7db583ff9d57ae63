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
