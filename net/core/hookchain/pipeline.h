/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet needs. It is reached under RCU from the device, and does not
 * change once published, but for the fields that say so.
 */
#ifndef _HOOKCHAIN_PIPELINE_H
#define _HOOKCHAIN_PIPELINE_H

#include <linux/filter.h>
#include <linux/hookchain.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/netfilter.h>
#include <asm/local64.h>
#include <net/hookchain.h>
#include <net/sch_generic.h>
#include <net/xdp.h>

#define HOOKCHAIN_POINTS	(HOOKCHAIN_POINT_EARLY + 1)
#define HOOKCHAIN_KINDS		(HOOKCHAIN_KIND_MODULE + 1)
#define HOOKCHAIN_VERDICTS	(HOOKCHAIN_VERDICT_TAKEN + 1)

#define HOOKCHAIN_SCOPES	(HOOKCHAIN_SCOPE_HERE | HOOKCHAIN_SCOPE_EGRESS)

/* skb->hookchain_bypass has a bit for each kind and scope. */
#define HOOKCHAIN_BYPASS_SHIFT	8
#define HOOKCHAIN_BYPASS_HERE	((1U << HOOKCHAIN_KINDS) - 1)
#define HOOKCHAIN_BYPASS_EGRESS	(HOOKCHAIN_BYPASS_HERE << HOOKCHAIN_BYPASS_SHIFT)

/* From the early point to ingress, its other bits hold the stamp of the pipeline passed. */
#define HOOKCHAIN_STAMP		(U16_MAX & ~(HOOKCHAIN_BYPASS_HERE | HOOKCHAIN_BYPASS_EGRESS))

/* ifb hands packets from early and from ingress back to one place. Their tags say which. */
#define HOOKCHAIN_FIRST_EARLY_TAG	192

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
	HOOKCHAIN_OP_XDP,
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
	enum skb_drop_reason drop_reason;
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

/* The flags that an entry sets when it says ok or, with a mask, when it sets the mark. */
struct hookchain_bypass {
	u32 mark;
	u32 mask;
	u16 flags;
};

/* An entry that may set the mark, and the packet that it runs on. */
struct hookchain_marking {
	const struct hookchain_bypass *bypass;	/* NULL if the packet came with the mark */
	const void *skb;	/* NULL once it has been sent */
	const void *head;	/* NULL once it, or a clone, has */
	int iif;		/* 0 on egress */
	struct hookchain_marking *outer;
};

/**
 * struct hookchain_slot - an entry, as a packet sees it
 * @op: how to call it
 * @off: disabled, promoted, or removed when there was no memory for a new pipeline; may change
 * @tag: that of the last @once slot up to here, for finding the place again after ifb
 * @bypassed_by: the bypass flag that skips it, or 0
 * @observer: its ok, drop and redirect count as cont
 * @is_last: no slot follows
 * @resumable: generated code can start here
 * @once: a packet that goes through ifb meets it before or after, not both
 * @wary: it judges outgoing frames that must not slip past it by what their skb says
 * @cannot_redirect: its redirect drops
 * @xdp_writes: its XDP program may change the frame
 * @batches: it is a promoted flowtable
 * @segment_len: how many slots from here on have the same group
 * @leap: if all that its ok skips comes right after it, the distance to the next slot to run
 * @group: its bit in a skip set
 * @ahead: the groups of this and all later slots
 * @ok_skip: what its ok adds to the skip set
 * @end_skip: what a result that only ends its own kind adds
 * @bypass: its bypass option
 * @counts: its counters
 * @prog: for tcx, bpf and XDP
 * @filter: for a filter
 * @tc: for tc
 * @nft: for nft
 * @module: for a module
 */
struct hookchain_slot {
	enum hookchain_op op:8;
	bool off;
	u8 tag;
	u8 bypassed_by;
	bool observer;
	bool is_last;
	bool resumable:1;
	bool once:1;
	bool wary:1;
	bool cannot_redirect:1;
	bool xdp_writes:1;
	bool batches:1;
	u16 segment_len;
	u16 leap;
	struct hookchain_bypass bypass;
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
 * @stamp: what an early pipeline gives the packets that pass it; 0 at other points
 * @forwards: one of them is a promoted flowtable
 * @only_forwards: and there is no other
 * @guards: one of them is not skipped on any path; may become true
 * @only_xdp: all of them are XDP programs
 * @only_reads: and none of those writes
 * @needs_frames: an XDP program among them takes only whole, linear frames
 * @path_skip: the skip set that each path starts with
 * @nf_state: what netfilter hooks are told
 * @rxq: and XDP programs, of where the frame came from
 * @txq: and of where it goes
 * @layout: the control side
 * @slots: the slots
 */
struct hookchain_pipeline {
	bpf_func_t code;
	unsigned int len;
	bool tagged;
	bool has_tc;
	u16 stamp;
	bool forwards;
	bool only_forwards;
	bool guards;
	bool only_xdp;
	bool only_reads;
	bool needs_frames;
	u64 path_skip[HOOKCHAIN_PATHS];
	struct nf_hook_state nf_state;
	struct xdp_rxq_info *rxq;
	struct xdp_txq_info txq;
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
	u16 once_from;		/* before ifb, the packet met the once slots before this one */
	u16 rewound_from;	/* before a reclassify, all but the tc slots before this one */
	u8 tc_passes;		/* how often classification has begun at a chain's head */
	bool from_ifb:1;	/* the packet's tc_skip_classify is meant for this device */
	bool tc_whole:1;	/* the last tc result was the whole block's */
};

/* One packet's way through one pipeline. Redirects nest these on the stack. */
struct hookchain_run {
	struct hookchain_progress progress;
	enum hookchain_fate fate;
	bool rewind;		/* a tc filter asked to reclassify */
	u64 skip;
	struct tcf_result tc_result;
	struct bpf_net_context bpf_context;
};

/* Generated code returns a fate, or a stop: a slot's index and one of these. */
#define HOOKCHAIN_STOP_BEFORE	8	/* it needs the C loop */
#define HOOKCHAIN_STOP_RESULT	9	/* it ran, and its result needs judging */
#define HOOKCHAIN_STOP_BYPASSED	10	/* the packet has the flag that skips it */
#define HOOKCHAIN_STOP_SHIFT	4
#define HOOKCHAIN_STOP_MASK	((1 << HOOKCHAIN_STOP_SHIFT) - 1)

/* The raw result that goes with HOOKCHAIN_STOP_RESULT. Most code then needs no run. */
DECLARE_PER_CPU(int, hookchain_result);

DECLARE_STATIC_KEY_FALSE(hookchain_bypass_key);
DECLARE_STATIC_KEY_FALSE(hookchain_txqueue_key);

extern struct hookchain_pipeline hookchain_closed;

static inline u16 hookchain_bypass_flags(u32 kinds, u32 scope)
{
	return (scope & HOOKCHAIN_SCOPE_HERE ? kinds : 0) |
	       (scope & HOOKCHAIN_SCOPE_EGRESS ? kinds << HOOKCHAIN_BYPASS_SHIFT : 0);
}

static inline u32 hookchain_bypass_kinds(u16 flags)
{
	return (flags | flags >> HOOKCHAIN_BYPASS_SHIFT) & HOOKCHAIN_BYPASS_HERE;
}

static inline u16 hookchain_slot_ok_bypass(const struct hookchain_slot *slot)
{
	return slot->bypass.mask ? 0 : slot->bypass.flags;
}

static __always_inline void hookchain_slot_count_end(const struct hookchain_slot *slot,
						     enum hookchain_verdict verdict)
{
	local64_inc(&this_cpu_ptr(slot->counts)->ended[verdict]);
}

static inline bool hookchain_pipeline_guards(const struct hookchain_pipeline *pipeline)
{
	return pipeline && READ_ONCE(pipeline->guards);
}

static inline bool hookchain_dev_is_ether(const struct net_device *dev)
{
	return dev->type == ARPHRD_ETHER || dev->type == ARPHRD_LOOPBACK;
}

static inline unsigned int hookchain_dev_max_frame(const struct net_device *dev)
{
	return READ_ONCE(dev->mtu) + dev->hard_header_len + VLAN_HLEN;
}

/* Hardware, or an earlier pass, got part of the way and says where to go on. */
static inline bool hookchain_tc_is_under_way(const struct sk_buff *skb)
{
#if IS_ENABLED(CONFIG_NET_TC_SKB_EXT)
	const struct tc_skb_ext *ext = skb_ext_find(skb, TC_SKB_EXT);

	return ext && (ext->chain || ext->act_miss);
#else
	return false;
#endif
}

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

static inline enum skb_drop_reason hookchain_slot_drop_reason(const struct hookchain_slot *slot,
							      bool ingress)
{
	if (slot->op == HOOKCHAIN_OP_CLOSED)
		return SKB_DROP_REASON_HOOKCHAIN_CLOSED;

	return hookchain_slot_is_native(slot) ? SKB_DROP_REASON_HOOKCHAIN_ENTRY :
						hookchain_drop_reason(ingress);
}

/* run.c */
bool hookchain_skb_is_plain(const struct sk_buff *skb);
enum hookchain_fate hookchain_tc_drop(struct sk_buff *skb, const struct hookchain_tc_qdisc *qdisc);
enum hookchain_fate hookchain_redirect_ingress(struct sk_buff *skb);
enum hookchain_fate hookchain_redirect_egress(struct sk_buff *skb);
enum hookchain_fate hookchain_run_on(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				     struct hookchain_run *run, unsigned int stop);
unsigned int hookchain_find_tag(const struct sk_buff *skb,
				const struct hookchain_pipeline *pipeline);
enum hookchain_fate hookchain_run_skipping(struct sk_buff *skb,
					   const struct hookchain_pipeline *pipeline,
					   enum hookchain_path path, bool from_ifb);

/* bypass.c */
void hookchain_bypass_receive(struct sk_buff *skb);
void hookchain_bypass_send(struct sk_buff *skb);
void hookchain_marking_begin(struct hookchain_marking *marking, const struct sk_buff *skb,
			     const struct hookchain_bypass *bypass);
void hookchain_marking_end(struct hookchain_marking *marking, struct sk_buff *skb);
struct hookchain_marking *hookchain_marking_suspend(struct sk_buff *skb);
void hookchain_marking_resume(struct hookchain_marking *marking);

/* frame.c */
bool hookchain_frame_parse(struct sk_buff *skb);
bool hookchain_frame_is_true(const struct sk_buff *skb);
bool hookchain_frame_rectify(struct sk_buff *skb);

/* xmit.c */
enum hookchain_verdict hookchain_xdp_call(struct sk_buff *skb,
					  const struct hookchain_pipeline *pipeline,
					  const struct hookchain_slot *slot);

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
