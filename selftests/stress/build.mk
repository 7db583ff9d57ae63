# SPDX-License-Identifier: GPL-2.0

STRESS_OUT := $(OUT)/selftests/stress
STRESS_SOURCES := $(filter-out %.bpf.c,$(wildcard selftests/stress/*.c))
STRESS_OBJECTS := $(STRESS_SOURCES:%.c=$(OUT)/%.o)
STRESS_SHARED := $(patsubst %,$(STRESS_OUT)/%.o,system link judges tc nft) \
	$(filter-out %/main.o,$(NFTDIFF_OBJECTS)) $(SELFTEST_OUT)/random.o
PROGRAMS += $(OUT)/bin/churn $(OUT)/bin/runmodel $(STRESS_OUT)/judge.bpf.o

$(STRESS_OBJECTS): $(OUT)/%.o: %.c $(OUT)/bin/bpftool $(NFT_UAPI)/linux/netfilter/nf_tables.h
	mkdir -p $(@D)
	$(CC) $(TOOLS_CPPFLAGS) -I$(TREE_LIBBPF)/include -I$(NFT_UAPI) $(CFLAGS) $(WARNINGS) \
		-Wno-missing-field-initializers -MMD -MP -c $< -o $@

$(OUT)/bin/churn: $(filter $(STRESS_OUT)/churn%,$(STRESS_OBJECTS))
$(OUT)/bin/runmodel: $(filter $(STRESS_OUT)/runmodel%,$(STRESS_OBJECTS))
$(OUT)/bin/churn $(OUT)/bin/runmodel: $(STRESS_SHARED) $(LIB_OBJECTS)
	$(CC) $^ $(TREE_LIBBPF)/libbpf.a -lelf -lz -lmnl -o $@
