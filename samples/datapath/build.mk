# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/samples/datapath/datapath.bpf.o
