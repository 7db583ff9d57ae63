# SPDX-License-Identifier: GPL-2.0

ccflags-y += -I$(src)

obj-y += hookchain.o

hookchain-y := main.o
hookchain-$(CONFIG_HOOKCHAIN_BRNF) += brnf.o

hookchain-y += $(addprefix packet/, run.o batch.o bypass.o direct.o divert.o early.o filter.o \
	frame.o xdp.o xmit.o)

hookchain-y += $(addprefix control/, change.o device.o drain.o entry.o fault.o guard.o line.o \
	order.o pipeline.o point.o quota.o standing.o stats.o terms.o upkeep.o)

hookchain-y += $(addprefix kinds/, module.o native.o tcx.o)
hookchain-$(CONFIG_NETFILTER) += $(addprefix kinds/, nft.o promote.o)
hookchain-$(CONFIG_NET_CLS_ACT) += $(addprefix kinds/, tc.o tc_entry.o tc_guard.o tc_rules.o \
	tc_run.o tc_screen.o)

hookchain-$(CONFIG_HOOKCHAIN_JIT) += $(addprefix jit/, emit.o jit.o jit_state.o jit_stub.o \
	$(if $(CONFIG_NET_CLS_ACT),jit_tc.o))

hookchain-y += $(addprefix trace/, outside.o trace.o trace_packet.o trace_record.o \
	trace_session.o)

hookchain-y += $(addprefix netlink/, netlink.o netlink_details.o netlink_dump.o netlink_gen.o \
	netlink_parse.o netlink_put.o netlink_trace.o request.o)

# sparse cannot follow qdisc_run_begin(), which takes a lock only for some qdiscs.
$(obj)/packet/batch.o: CHECKFLAGS += -Wno-context

# The generated list of multicast groups lacks the permission that netlink.c gives it.
CFLAGS_netlink/netlink_gen.o += -Wno-unused-const-variable

obj-$(CONFIG_HOOKCHAIN_KUNIT_TEST) += hookchain_test.o
hookchain_test-y := control/order_test.o control/order_model_test.o
