# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(OUT)/bin/mklink

$(OUT)/bin/mklink: selftests/inspect/mklink.c $(OUT)/bin/bpftool
	$(CC) $(CFLAGS) $(WARNINGS) -I$(TREE_LIBBPF)/include -static $< \
		$(TREE_LIBBPF)/libbpf.a -lelf -lz -o $@

# scripts/setup unpacks it.
PROGRAMS += $(OUT)/bin/promtool
$(OUT)/bin/promtool:
	mkdir -p $(@D)
	ln -sf $(PROMTOOL) $@
