# SPDX-License-Identifier: GPL-2.0
# Build hookctl, the library and the tests' programs in $(OUT), with the kernel source in $(STOCK).
# The exported selftests use this file too.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror

.PHONY: programs
.DELETE_ON_ERROR:

# The kernel tree's libbpf and bpftool: Debian 12's predate tcx.
TREE_LIBBPF := $(OUT)/bpftool/libbpf
$(OUT)/bin/bpftool:
	@echo 'building bpftool' >&2
	mkdir -p $(OUT)/bpftool $(@D)
	$(MAKE) -s -C $(STOCK)/tools/bpf/bpftool OUTPUT=$(OUT)/bpftool/ FEATURE_DISPLAY= \
		feature-llvm=0 feature-clang-bpf-co-re=0 feature-libbfd=0 >/dev/null
	cp $(OUT)/bpftool/bpftool $@

# BPF objects, for the demo, the tests and the benchmarks.
BPF_FLAGS = -target bpf -Iinclude/uapi -I$(TREE_LIBBPF)/include \
	-I/usr/include/$(shell $(CC) -print-multiarch)
$(OUT)/%.bpf.o: %.bpf.c $(OUT)/bin/bpftool
	mkdir -p $(@D)
	clang $(BPF_FLAGS) -O2 -g -Wall -Werror -MMD -MP -c $< -o $@

# What scripts/vm builds for the guest. Each build.mk adds to PROGRAMS.
PROGRAMS := $(OUT)/bin/bpftool
include $(wildcard */build.mk */*/build.mk)
include $(shell find $(OUT) -path $(OUT)/bpftool -prune -o -name '*.d' -print 2>/dev/null)

programs: $(PROGRAMS)
