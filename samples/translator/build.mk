# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/samples/translator/translator.bpf.o
