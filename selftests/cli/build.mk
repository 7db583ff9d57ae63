# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/selftests/cli/assorted.bpf.o $(OUT)/bin/op_size

$(OUT)/bin/op_size: selftests/cli/op_size.c $(OUT)/lib/pkgconfig/libhookchain.pc
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) $< $(call with_libhookchain) -o $@
