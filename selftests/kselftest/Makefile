# SPDX-License-Identifier: GPL-2.0
# hookchain's tests for kselftest. The exported series puts this folder's files in
# tools/testing/selftests/net/hookchain, above selftests, tools and samples.

HOOKCHAIN_TESTS ?= $(filter-out lib.sh,$(notdir $(wildcard selftests/*.sh)))

TEST_GEN_PROGS := $(HOOKCHAIN_TESTS)
TEST_GEN_FILES := out
TEST_FILES := Documentation samples selftests tools

include ../../lib.mk

$(TEST_GEN_PROGS): runner
	$(Q)install $< $@

# The test modules need a built kernel. They are kept in one place, whatever its folder is called.
kernel_build := $(abspath $(or $(O),$(top_srcdir)))
settings := VERSION=@VERSION@ OUT=$(OUTPUT)/out STOCK=$(abspath $(top_srcdir)) \
	KERNEL_BUILD=$(kernel_build) MODULES_OUT=$(OUTPUT)/out/modules/kernel \
	PROMTOOL=$(or $(shell command -v promtool),/bin/false)

# What kbuild exports would mislead the builds of bpftool and of the modules.
.PHONY: $(OUTPUT)/out
$(OUTPUT)/out:
	$(Q)env -i PATH="$$PATH" make -s -j$$(nproc) -f programs.mk $(settings) programs
