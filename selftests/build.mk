# SPDX-License-Identifier: GPL-2.0

SELFTEST_OUT := $(OUT)/selftests/tools
PROGRAMS += $(OUT)/bin/traffic $(OUT)/bin/mkprog
PROGRAMS += $(SELFTEST_OUT)/hook.bpf.o $(SELFTEST_OUT)/verdicts.bpf.o

$(addprefix $(SELFTEST_OUT)/,traffic.o sender.o mkprog.o random.o): \
		$(SELFTEST_OUT)/%.o: selftests/tools/%.c $(OUT)/bin/bpftool
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -MMD -MP -I$(TREE_LIBBPF)/include -c $< -o $@

# Static, because the tests start them often and an emulated guest links slowly.
$(OUT)/bin/traffic: $(SELFTEST_OUT)/traffic.o $(SELFTEST_OUT)/sender.o
	$(CC) -static $^ -o $@

$(OUT)/bin/mkprog: $(SELFTEST_OUT)/mkprog.o
	$(CC) -static $^ $(TREE_LIBBPF)/libbpf.a -lelf -lz -o $@
