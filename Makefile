# SPDX-License-Identifier: GPL-2.0

VERSION := 0.2.0

# Nothing is built inside the checkout.
OUT := $(shell bash -c '. scripts/lib.sh && out_dir')
STOCK := $(shell bash -c '. scripts/lib.sh && tree_of stock')

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror

.PHONY: help demo test test-nft test-churn bench lint programs flags-user flags-tree flags-bpf
.DELETE_ON_ERROR:

help:
	@echo 'make demo     boot the hookchain kernel and show a pipeline at work'
	@echo 'make test     run the tests in booted kernels (KERNEL=debug: under KASAN and lockdep)'
	@echo 'make test-nft compare compiled and interpreted nft chains on a million packets'
	@echo 'make test-churn race every kind of change under traffic (SEED, DURATION in seconds, KERNEL)'
	@echo 'make bench    measure the packet path beside the stock kernel'
	@echo 'make lint     run the linters and the type checks'
	@echo 'make hookctl  build only hookctl, and print where it is'

demo:
	@scripts/vm -- samples/demo/run

test:
	@selftests/run $(if $(KERNEL),--kernel $(KERNEL))

SEEDS ?= 1000
FIRST_SEED ?= 1
test-nft:
	@scripts/vm --cpus 1 --timeout 0 --append 'norandmaps rcupdate.rcu_expedited=1' -- \
		env FIRST_SEED=$(FIRST_SEED) SEEDS=$(SEEDS) selftests/nft_diff.sh engines_agree

SEED ?= 1
DURATION ?= 60
test-churn:
	@scripts/vm --kernel $(or $(KERNEL),hookchain) --timeout 0 \
		--append 'norandmaps rcupdate.rcu_expedited=1' -- env SEED=$(SEED) \
		DURATION=$(DURATION) CASE_TIMEOUT=$$(($(DURATION) + 900)) selftests/churn.sh invariants_hold

bench:
	@bench/run $(BENCH_FLAGS)

lint:
	@scripts/lint

# The kernel tree's libbpf and bpftool: Debian 12's predate tcx.
TREE_LIBBPF := $(OUT)/bpftool/libbpf
$(OUT)/bin/bpftool:
	@echo 'building bpftool' >&2
	mkdir -p $(OUT)/bpftool $(@D)
	$(MAKE) -s -C $(STOCK)/tools/bpf/bpftool OUTPUT=$(OUT)/bpftool/ FEATURE_DISPLAY= \
		feature-llvm=0 feature-clang-bpf-co-re=0 feature-libbfd=0 >/dev/null
	cp $(OUT)/bpftool/bpftool $@

# BPF objects, for the demo, the tests and the benchmarks.
BPF_FLAGS = -target bpf -Iinclude/uapi -I$(TREE_LIBBPF)/include \
	-I/usr/include/$(shell $(CC) -print-multiarch)
$(OUT)/%.bpf.o: %.bpf.c $(OUT)/bin/bpftool
	mkdir -p $(@D)
	clang $(BPF_FLAGS) -O2 -g -Wall -Werror -MMD -MP -c $< -o $@

# What scripts/vm builds for the guest. Each build.mk adds to PROGRAMS.
PROGRAMS := $(OUT)/bin/bpftool
include $(wildcard */build.mk */*/build.mk)
include $(shell find $(OUT) -path $(OUT)/bpftool -prune -o -name '*.d' -print 2>/dev/null)

programs: $(PROGRAMS)

# How scripts/lint is to read each group of sources.
flags-user:
	@echo $(TOOLS_CPPFLAGS) -I$(TREE_LIBBPF)/include -I$(NFT_UAPI)
flags-tree:
	@echo $(UPSTREAM_CPPFLAGS)
flags-bpf:
	@echo $(BPF_FLAGS)
