# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/samples/demo/demo.bpf.o
