/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet needs. It is reached under RCU from the device, and does not
 * change once published, but for the fields that say so.
 */
#ifndef _HOOKCHAIN_PIPELINE_H
#define _HOOKCHAIN_PIPELINE_H

#include <linux/filter.h>
#include <linux/hookchain.h>
#include <linux/netfilter.h>
#include <asm/local64.h>
#include <net/hookchain.h>
#include <net/sch_generic.h>

#define HOOKCHAIN_POINTS	(HOOKCHAIN_POINT_EGRESS + 1)
#define HOOKCHAIN_KINDS		(HOOKCHAIN_KIND_MODULE + 1)
#define HOOKCHAIN_VERDICTS	(HOOKCHAIN_VERDICT_TAKEN + 1)

/* Generated code looks for its starting slot among at most this many. */
#define HOOKCHAIN_MAX_RESUMABLE	16

/* How a slot is called. The native ones come last. */
enum hookchain_op {
	HOOKCHAIN_OP_CLOSED,
	HOOKCHAIN_OP_TCX,
	HOOKCHAIN_OP_TC,
	HOOKCHAIN_OP_TC_SPAN,
	HOOKCHAIN_OP_NFT,
	HOOKCHAIN_OP_BPF,
	HOOKCHAIN_OP_FILTER,
	HOOKCHAIN_OP_MODULE,
};

/* A run is a series of stretches of consecutive slots. Only their ends are
 * counted; stats.c derives the rest.
 */
struct hookchain_counts {
	local64_t ended[HOOKCHAIN_VERDICTS];	/* a stretch ended here, with that verdict */
	local64_t began;			/* one began here; moot for the first slot */
	local64_t leapt;			/* it said ok, and generated code took its leap */
	local64_t skipped;			/* from here to the end of the segment */
};

/* The qdisc and block that tc filters run on behalf of. */
struct hookchain_tc_qdisc {
	struct tcf_block *block;
	struct gnet_stats_basic_sync __percpu *bstats;
	struct gnet_stats_queue __percpu *qstats;
};

/* Consecutive filters of chain 0. The bounds move as filters come and go. */
struct hookchain_tc_span {
	struct tcf_proto __rcu *first;
	u32 last_prio;
};

struct hookchain_filter {
	struct bpf_prog *ether;
	struct bpf_prog *raw_ip;
	enum hookchain_verdict verdict;
	bool sees_vlan;
	refcount_t refs;
	struct rcu_head rcu;
};

/**
 * struct hookchain_slot - an entry, as a packet sees it
 * @op: how to call it
 * @off: disabled, or removed when there was no memory for a new pipeline; may be set later
 * @observer: its ok, drop and redirect count as cont
 * @resumable: generated code can start here
 * @tag: that of the last native slot up to here, for finding the place again after ifb
 * @segment_len: how many slots from here on have the same group
 * @leap: if all that its ok skips comes right after it, the distance to the next slot to run
 * @group: its bit in a skip set
 * @ahead: the groups of this and all later slots
 * @ok_skip: what its ok adds to the skip set
 * @end_skip: what a result that only ends its own kind adds
 * @counts: its counters
 * @prog: for tcx and bpf
 * @filter: for a filter
 * @tc: for tc
 * @nft: for nft
 * @module: for a module
 */
struct hookchain_slot {
	enum hookchain_op op:8;
	bool off;
	u8 tag;
	bool observer:1;
	bool resumable:1;
	u16 segment_len;
	u16 leap;
	u64 group;
	u64 ahead;
	u64 ok_skip;
	u64 end_skip;
	struct hookchain_counts __percpu *counts;
	union {
		const struct bpf_prog *prog;
		const struct hookchain_filter *filter;
		struct {
			const struct hookchain_tc_qdisc *qdisc;
			union {
				const struct tcf_proto *tp;
				const struct hookchain_tc_span *span;
			};
		} tc;
		struct nf_hook_entry nft;
		struct {
			hookchain_hookfn *fn;
			void *priv;
		} module;
	};
};

/**
 * struct hookchain_pipeline - the slots of one device and point, in order
 * @code: generated code for them, or NULL; comes and goes
 * @len: how many there are
 * @tagged: packets carry the tag of the slot that they are at
 * @has_tc: one of them is tc, whose actions may choose the transmit queue
 * @path_skip: the skip set that each path starts with
 * @nf_state: what netfilter hooks are told
 * @layout: the control side
 * @slots: the slots
 */
struct hookchain_pipeline {
	bpf_func_t code;
	unsigned int len;
	bool tagged;
	bool has_tc;
	u64 path_skip[HOOKCHAIN_PATHS];
	struct nf_hook_state nf_state;
	struct hookchain_layout *layout;
	struct hookchain_slot slots[];
};

/* What became of a packet. Of one that is gone, the low bit is the sender's code. */
enum hookchain_fate {
	HOOKCHAIN_FATE_PASSED,
	HOOKCHAIN_FATE_AGAIN,	/* to be received again, by another device */
	HOOKCHAIN_FATE_TAKEN,
	HOOKCHAIN_FATE_DROPPED,
	HOOKCHAIN_FATE_NF_TAKEN,	/* netfilter leaves the receive code as it is */
	HOOKCHAIN_FATE_NF_DROPPED,
};

static_assert(NET_XMIT_SUCCESS == 0 && NET_XMIT_DROP == 1 && NET_RX_SUCCESS == 0 &&
	      NET_RX_DROP == 1);

/* Where a run has been. All zero at its start. */
struct hookchain_progress {
	u16 start;		/* the slot at which generated code is to start */
	u16 native_from;	/* the packet has met the native slots before this one */
	u16 legacy_from;	/* and the tcx and nft slots before this one */
	u8 tc_passes;		/* how often classification has begun at a chain's head */
	bool from_ifb:1;	/* the packet's tc_skip_classify is meant for this device */
	bool tc_whole:1;	/* the last tc result was the whole block's */
};

/* One packet's way through one pipeline. Redirects nest these on the stack. */
struct hookchain_run {
	struct hookchain_progress progress;
	int result;		/* the raw result of the slot at which generated code stopped */
	enum hookchain_fate fate;
	bool rewind;		/* a tc filter asked to reclassify */
	u64 skip;
	struct tcf_result tc_result;
	struct bpf_net_context bpf_context;
};

/* Generated code returns a fate, or a stop: a slot's index and one of these. */
#define HOOKCHAIN_STOP_BEFORE	8	/* it needs the C loop */
#define HOOKCHAIN_STOP_RESULT	9	/* it ran, and its result needs judging */
#define HOOKCHAIN_STOP_SHIFT	4

extern struct hookchain_pipeline hookchain_closed;

static inline bool hookchain_slot_is_native(const struct hookchain_slot *slot)
{
	return slot->op >= HOOKCHAIN_OP_BPF;
}

static inline bool hookchain_slot_is_tc(const struct hookchain_slot *slot)
{
	return slot->op == HOOKCHAIN_OP_TC || slot->op == HOOKCHAIN_OP_TC_SPAN;
}

/* A redirect by tcx or tc, and by nothing else, skips nft at the next egress. */
static inline bool hookchain_slot_skips_nf_egress(const struct hookchain_slot *slot)
{
	return slot->op == HOOKCHAIN_OP_TCX || hookchain_slot_is_tc(slot);
}

static inline enum skb_drop_reason hookchain_drop_reason(bool ingress)
{
	return ingress ? SKB_DROP_REASON_TC_INGRESS : SKB_DROP_REASON_TC_EGRESS;
}

/* run.c */
enum hookchain_fate hookchain_tc_drop(struct sk_buff *skb, const struct hookchain_tc_qdisc *qdisc);
enum hookchain_fate hookchain_redirect_ingress(struct sk_buff *skb);
enum hookchain_fate hookchain_redirect_egress(struct sk_buff *skb);
enum hookchain_fate hookchain_run_on(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				     struct hookchain_run *run, unsigned int stop);
enum hookchain_fate hookchain_run_skipping(struct sk_buff *skb,
					   const struct hookchain_pipeline *pipeline, u64 skip,
					   bool from_ifb);

/* filter.c */
const struct bpf_prog *hookchain_filter_pick(const struct sk_buff *skb,
					     const struct hookchain_filter *filter);
int hookchain_filter_run(struct sk_buff *skb, const struct hookchain_filter *filter);

/* tc_run.c */
int hookchain_tc_begin(struct sk_buff *skb, struct hookchain_run *run,
		       const struct hookchain_tc_qdisc *qdisc);
int hookchain_tc_span(struct sk_buff *skb, const struct hookchain_tc_span *span,
		      struct tcf_result *res);
int hookchain_tc_call(struct sk_buff *skb, struct hookchain_run *run,
		      const struct hookchain_slot *slot);
int hookchain_tc_follow(struct sk_buff *skb, struct hookchain_run *run,
			const struct hookchain_slot *slot, int result);

#endif /* _HOOKCHAIN_PIPELINE_H */
