# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/bin/hold_queue

$(OUT)/bin/hold_queue: selftests/bridge/hold_queue.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) $< -lmnl -o $@
