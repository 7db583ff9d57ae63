# SPDX-License-Identifier: GPL-2.0

obj-y += hookchain.o

hookchain-y := main.o run.o stats.o order.o terms.o pipeline.o entry.o line.o point.o change.o \
	       bypass.o direct.o fault.o frame.o guard.o xdp.o xmit.o \
	       trace.o trace_packet.o trace_record.o trace_session.o netlink_trace.o \
	       outside.o netlink_details.o \
	       upkeep.o drain.o quota.o standing.o device.o tcx.o native.o filter.o module.o \
	       request.o netlink.o netlink_gen.o netlink_parse.o netlink_put.o netlink_dump.o
hookchain-$(CONFIG_NET_CLS_ACT) += tc.o tc_entry.o tc_guard.o tc_rules.o tc_run.o tc_screen.o
hookchain-$(CONFIG_HOOKCHAIN_BRNF) += brnf.o
hookchain-y += batch.o early.o
hookchain-$(CONFIG_NETFILTER) += nft.o promote.o
hookchain-$(CONFIG_HOOKCHAIN_JIT) += emit.o jit.o jit_state.o jit_stub.o \
				     $(if $(CONFIG_NET_CLS_ACT),jit_tc.o)

# The generated list of multicast groups lacks the permission that netlink.c gives it.
CFLAGS_netlink_gen.o += -Wno-unused-const-variable

obj-$(CONFIG_HOOKCHAIN_KUNIT_TEST) += hookchain_test.o
hookchain_test-y := order_test.o
