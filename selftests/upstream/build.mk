# SPDX-License-Identifier: GPL-2.0
# The kernel tree's tcx and tc tests, with our runner. Not in PROGRAMS: only ./run needs them.

UPSTREAM_SRC := $(STOCK)/tools/testing/selftests/bpf
UPSTREAM_OUT := $(OUT)/upstream
UPSTREAM_SKELETONS := $(patsubst %,$(UPSTREAM_OUT)/test_tc_%.skel.h,link neigh neigh_fib peer dtime)
UPSTREAM_OBJECTS := $(patsubst %,$(UPSTREAM_OUT)/%.o,prog_tests/tc_opts prog_tests/tc_links \
	prog_tests/tc_netkit prog_tests/tc_redirect network_helpers netlink_helpers)
UPSTREAM_CPPFLAGS := -D_GNU_SOURCE= $(addprefix -isystem ,$(UPSTREAM_OUT) $(UPSTREAM_SRC) \
	$(TREE_LIBBPF)/include $(STOCK)/tools/include $(STOCK)/tools/include/uapi)

.PHONY: upstream-tests
upstream-tests: $(OUT)/bin/upstream-runner

$(UPSTREAM_SKELETONS): $(UPSTREAM_OUT)/%.skel.h: $(OUT)/bin/bpftool
	mkdir -p $(@D)
	clang -target bpf -O2 -g -w -ffreestanding -I$(TREE_LIBBPF)/include \
		-I$(STOCK)/tools/include/uapi -I/usr/include/$(shell $(CC) -print-multiarch) \
		-c $(UPSTREAM_SRC)/progs/$*.c -o $(@D)/$*.bpf.o
	$(OUT)/bin/bpftool gen skeleton $(@D)/$*.bpf.o name $* >$@

$(UPSTREAM_OBJECTS): $(UPSTREAM_OUT)/%.o: $(UPSTREAM_SKELETONS)
	mkdir -p $(@D)
	$(CC) $(UPSTREAM_CPPFLAGS) -c $(UPSTREAM_SRC)/$*.c -o $@

$(OUT)/bin/upstream-runner: selftests/upstream/runner.c $(UPSTREAM_OBJECTS)
	$(CC) $(CFLAGS) $(WARNINGS) $(UPSTREAM_CPPFLAGS) -rdynamic $^ -o $@ \
		$(TREE_LIBBPF)/libbpf.a -lelf -lz -pthread
