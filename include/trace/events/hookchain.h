/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM hookchain

#if !defined(_TRACE_HOOKCHAIN_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_HOOKCHAIN_H

#include <linux/hookchain.h>
#include <linux/netdevice.h>
#include <linux/tracepoint.h>

int hookchain_tracepoint_reg(void);
void hookchain_tracepoint_unreg(void);
void hookchain_tracepoint_tame(char *name);

#define HOOKCHAIN_POINT_SYMBOLS					\
	EM(HOOKCHAIN_POINT_EARLY, "early")			\
	EM(HOOKCHAIN_POINT_INGRESS, "ingress")			\
	EM(HOOKCHAIN_POINT_EGRESS, "egress")			\
	EME(HOOKCHAIN_POINT_XMIT, "xmit")

#define HOOKCHAIN_KIND_SYMBOLS					\
	EM(HOOKCHAIN_KIND_TCX, "tcx")				\
	EM(HOOKCHAIN_KIND_TC, "tc")				\
	EM(HOOKCHAIN_KIND_NFT, "nft")				\
	EM(HOOKCHAIN_KIND_BPF, "bpf")				\
	EME(HOOKCHAIN_KIND_MODULE, "module")

#define HOOKCHAIN_VERDICT_SYMBOLS				\
	EM(HOOKCHAIN_VERDICT_CONT, "cont")			\
	EM(HOOKCHAIN_VERDICT_OK, "ok")				\
	EM(HOOKCHAIN_VERDICT_DROP, "drop")			\
	EME(HOOKCHAIN_VERDICT_TAKEN, "taken")

#define HOOKCHAIN_REASON_SYMBOLS				\
	EM(HOOKCHAIN_REASON_OK, "ok")				\
	EM(HOOKCHAIN_REASON_END, "end")				\
	EM(HOOKCHAIN_REASON_BYPASS, "bypass")			\
	EM(HOOKCHAIN_REASON_DISABLED, "disabled")		\
	EM(HOOKCHAIN_REASON_REDIRECT, "redirect")		\
	EM(HOOKCHAIN_REASON_QDISC_BYPASS, "qdisc-bypass")	\
	EM(HOOKCHAIN_REASON_XSK, "xsk")				\
	EM(HOOKCHAIN_REASON_IFB, "ifb")				\
	EME(HOOKCHAIN_REASON_DIRECT, "direct")

#undef EM
#undef EME
#define EM(value, name)		TRACE_DEFINE_ENUM(value);
#define EME(value, name)	TRACE_DEFINE_ENUM(value);

HOOKCHAIN_POINT_SYMBOLS
HOOKCHAIN_KIND_SYMBOLS
HOOKCHAIN_VERDICT_SYMBOLS
HOOKCHAIN_REASON_SYMBOLS

#undef EM
#undef EME
#define EM(value, name)		{ value, name },
#define EME(value, name)	{ value, name }

/* An entry has judged a packet. After drop and taken, the packet is gone. */
TRACE_EVENT_FN(hookchain_verdict,

	TP_PROTO(const struct net_device *dev, enum hookchain_point_id point, const void *skbaddr,
		 u64 id, enum hookchain_kind kind, const char *name,
		 enum hookchain_verdict verdict, u32 len, u32 mark),

	TP_ARGS(dev, point, skbaddr, id, kind, name, verdict, len, mark),

	TP_STRUCT__entry(
		__field(const void *, skbaddr)
		__field(u64, id)
		__field(int, ifindex)
		__field(u32, len)
		__field(u32, mark)
		__field(u8, point)
		__field(u8, kind)
		__field(u8, verdict)
		__string(dev, dev->name)
		__string(name, name)
	),

	TP_fast_assign(
		__entry->skbaddr = skbaddr;
		__entry->id = id;
		__entry->ifindex = dev->ifindex;
		__entry->len = len;
		__entry->mark = mark;
		__entry->point = point;
		__entry->kind = kind;
		__entry->verdict = verdict;
		__assign_str(dev);
		__assign_str(name);
		hookchain_tracepoint_tame(__get_str(dev));
		hookchain_tracepoint_tame(__get_str(name));
	),

	TP_printk("dev=%s point=%s skbaddr=%p id=%llu kind=%s name=%s verdict=%s len=%u mark=0x%x",
		  __get_str(dev), __print_symbolic(__entry->point, HOOKCHAIN_POINT_SYMBOLS),
		  __entry->skbaddr, __entry->id,
		  __print_symbolic(__entry->kind, HOOKCHAIN_KIND_SYMBOLS), __get_str(name),
		  __print_symbolic(__entry->verdict, HOOKCHAIN_VERDICT_SYMBOLS), __entry->len,
		  __entry->mark),

	hookchain_tracepoint_reg, hookchain_tracepoint_unreg
);

/* A packet has gone past an entry. @by is the id of the one that asked for that, or 0. */
TRACE_EVENT_FN(hookchain_skip,

	TP_PROTO(const struct net_device *dev, enum hookchain_point_id point, const void *skbaddr,
		 u64 id, enum hookchain_kind kind, const char *name, enum hookchain_reason reason,
		 u64 by),

	TP_ARGS(dev, point, skbaddr, id, kind, name, reason, by),

	TP_STRUCT__entry(
		__field(const void *, skbaddr)
		__field(u64, id)
		__field(u64, by)
		__field(int, ifindex)
		__field(u8, point)
		__field(u8, kind)
		__field(u8, reason)
		__string(dev, dev->name)
		__string(name, name)
	),

	TP_fast_assign(
		__entry->skbaddr = skbaddr;
		__entry->id = id;
		__entry->by = by;
		__entry->ifindex = dev->ifindex;
		__entry->point = point;
		__entry->kind = kind;
		__entry->reason = reason;
		__assign_str(dev);
		__assign_str(name);
		hookchain_tracepoint_tame(__get_str(dev));
		hookchain_tracepoint_tame(__get_str(name));
	),

	TP_printk("dev=%s point=%s skbaddr=%p id=%llu kind=%s name=%s reason=%s by=%llu",
		  __get_str(dev), __print_symbolic(__entry->point, HOOKCHAIN_POINT_SYMBOLS),
		  __entry->skbaddr, __entry->id,
		  __print_symbolic(__entry->kind, HOOKCHAIN_KIND_SYMBOLS), __get_str(name),
		  __print_symbolic(__entry->reason, HOOKCHAIN_REASON_SYMBOLS), __entry->by),

	hookchain_tracepoint_reg, hookchain_tracepoint_unreg
);

#endif /* _TRACE_HOOKCHAIN_H */

/* This part must be outside protection */
#include <trace/define_trace.h>
