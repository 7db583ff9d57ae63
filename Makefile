# SPDX-License-Identifier: GPL-2.0

VERSION := 0.2.0

# Nothing is built inside the checkout.
OUT := $(shell bash -c '. scripts/lib.sh && out_dir')
STOCK := $(shell bash -c '. scripts/lib.sh && tree_of stock')
PROMTOOL = $(shell bash -c '. scripts/lib.sh && echo "$$cache/bin/promtool"')

.PHONY: help demo test test-full test-nft test-churn bench lint flags-user flags-tree flags-bpf
.PHONY: deb kernel-deb patches test-install test-patches fuzz test-builds test-debug

help:
	@echo 'make demo     boot the hookchain kernel and show a pipeline at work'
	@echo 'make test     run the tests in booted kernels (KERNEL=debug: under KASAN and lockdep)'
	@echo 'make test-debug the tests that gain most from KASAN, lockdep and kmemleak, in minutes'
	@echo 'make test-full every test on every kernel, and the long runs; this takes hours'
	@echo 'make test-nft compare compiled and interpreted nft chains on a million packets'
	@echo 'make test-churn race every kind of change under traffic (SEED, DURATION in seconds, KERNEL)'
	@echo 'make test-builds compile the kernel code for other architectures and configurations'
	@echo 'make fuzz     fuzz our parsers (INPUTS) and the netlink family (SEEDS, KERNEL)'
	@echo 'make bench    measure the packet path beside the stock kernel'
	@echo 'make lint     run the linters and the type checks'
	@echo 'make hookctl  build only hookctl, and print where it is'
	@echo
	@echo 'make deb           Debian packages of hookctl and libhookchain, in DIST'
	@echo 'make kernel-deb    Debian packages of the kernel, in DIST (KCONFIG=FILE: your configuration)'
	@echo 'make install       install hookctl and libhookchain (PREFIX, DESTDIR)'
	@echo 'make patches       the whole change as a series for git am, in DIST'
	@echo 'make test-install  install the packages in a fresh Debian, and reboot it with a policy'
	@echo 'make test-patches  apply the series to a clean tree, build it and run its selftests'

demo:
	@scripts/vm -- samples/demo/run

test:
	@selftests/run $(if $(KERNEL),--kernel $(KERNEL))

DEBUG_TESTS := churn fuzz_netlink kunit lifetime limits past_faults
DEBUG_TESTS += debug_arp debug_kmemleak debug_starved native quota standing
test-debug:
	@selftests/run --kernel debug --mode jit $(DEBUG_TESTS)

test-full:
	@$(MAKE) test
	@$(MAKE) test KERNEL=debug
	@$(MAKE) test KERNEL=off
	@$(MAKE) -j1 test-nft test-builds
	@$(MAKE) test-churn KERNEL=debug DURATION=1800
	@$(MAKE) fuzz KERNEL=debug SEEDS=100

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
		DURATION=$(DURATION) CASE_TIMEOUT=$$(($(DURATION) + 900)) selftests/tools/guest jit churn

INPUTS ?= 1000000
fuzz:
	@selftests/fuzz/run --inputs $(INPUTS)
	@scripts/vm --kernel $(or $(KERNEL),hookchain) --timeout 0 \
		--append 'norandmaps rcupdate.rcu_expedited=1' -- env FIRST_SEED=$(FIRST_SEED) \
		SEEDS=$(SEEDS) CASE_TIMEOUT=0 selftests/fuzz_netlink.sh

test-builds:
	@selftests/builds/run

bench:
	@bench/run $(BENCH_FLAGS)

lint:
	@scripts/lint

deb kernel-deb:
	@scripts/$@

patches:
	@scripts/export-series

test-install test-patches:
	@selftests/packaging/$(@:test-%=%)

include programs.mk tools/install.mk

# How scripts/lint is to read each group of sources.
flags-user:
	@echo $(TOOLS_CPPFLAGS) -I$(TREE_LIBBPF)/include -I$(NFT_UAPI)
flags-tree:
	@echo $(UPSTREAM_CPPFLAGS)
flags-bpf:
	@echo $(BPF_FLAGS)
