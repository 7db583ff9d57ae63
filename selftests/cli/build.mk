# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/selftests/cli/assorted.bpf.o
