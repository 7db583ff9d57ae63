# SPDX-License-Identifier: GPL-2.0

NFTDIFF_SOURCES := $(filter-out %.bpf.c,$(wildcard selftests/nftdiff/*.c))
NFTDIFF_OBJECTS := $(NFTDIFF_SOURCES:%.c=$(OUT)/%.o)
PROGRAMS += $(OUT)/bin/nftdiff $(OUT)/selftests/nftdiff/wire.bpf.o

# Debian 12's copy of this header lacks the inner expression.
NFT_UAPI := $(OUT)/nft-uapi
$(NFT_UAPI)/linux/netfilter/nf_tables.h:
	install -D -m 644 $(STOCK)/include/uapi/linux/netfilter/nf_tables.h $@

$(NFTDIFF_OBJECTS): $(OUT)/%.o: %.c $(NFT_UAPI)/linux/netfilter/nf_tables.h
	mkdir -p $(@D)
	$(CC) $(TOOLS_CPPFLAGS) -I$(NFT_UAPI) $(CFLAGS) $(WARNINGS) -Wno-unused-parameter \
		-Wno-missing-field-initializers -MMD -MP -c $< -o $@

$(OUT)/bin/nftdiff: $(NFTDIFF_OBJECTS) $(SELFTEST_OUT)/random.o $(OUT)/lib/pkgconfig/libhookchain.pc
	$(CC) $(filter %.o,$^) $(call with_libhookchain,libbpf libmnl) -o $@
