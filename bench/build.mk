# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(addprefix $(OUT)/bin/bench-,send replay tcx xdp)
PROGRAMS += $(OUT)/bench/programs.bpf.o $(OUT)/bench/bypass.bpf.o

$(OUT)/bin/bench-send $(OUT)/bin/bench-replay: $(OUT)/bin/bench-%: bench/%.c bench/reached.[ch]
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) $< bench/reached.c -o $@ -lmnl

$(OUT)/bin/bench-tcx $(OUT)/bin/bench-xdp: $(OUT)/bin/bench-%: bench/%.c $(OUT)/bin/bpftool
	$(CC) $(CFLAGS) $(WARNINGS) -MMD -MP -I$(TREE_LIBBPF)/include \
		-I$(STOCK)/tools/include/uapi $< -o $@ $(TREE_LIBBPF)/libbpf.a -lelf -lz -pthread
