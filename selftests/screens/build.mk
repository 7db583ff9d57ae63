# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/bin/oddframes $(OUT)/selftests/screens/dissector.bpf.o

$(OUT)/bin/oddframes: selftests/screens/oddframes.c selftests/tools/words.h
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -static $< -o $@
