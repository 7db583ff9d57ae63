# SPDX-License-Identifier: GPL-2.0
# Included by net/netfilter/Makefile: the compiler is part of nf_tables.

nf_tables-$(CONFIG_HOOKCHAIN) += $(addprefix nft_compile/, \
	main.o commit.o watch.o backlog.o chain.o \
	compile.o decode.o tail.o sets.o boxes.o map.o index.o lower.o thread.o run.o)
nf_tables-$(CONFIG_HOOKCHAIN_JIT) += $(addprefix nft_compile/, native.o native_match.o)
