# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/bin/hookchain-agent $(OUT)/samples/agent/agent.bpf.o

# Built as a program outside this repository would be.
$(OUT)/bin/hookchain-agent: samples/agent/agent.c $(OUT)/lib/pkgconfig/libhookchain.pc
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) $< $(call with_libhookchain,libbpf) -o $@
