# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/bin/burst

# Static, because the tests start it often and an emulated guest links slowly.
$(OUT)/bin/burst: $(wildcard selftests/forward/*.[ch]) selftests/tools/words.h
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -static $(filter %.c,$^) -o $@
