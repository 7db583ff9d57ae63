/* SPDX-License-Identifier: GPL-2.0 */
/* The start of a packet's run, inlined in net/core/dev.c. Most packets meet only
 * this and generated code. The rest is in run.c.
 */
#ifndef _HOOKCHAIN_HOOKS_H
#define _HOOKCHAIN_HOOKS_H

#include <linux/netfilter_netdev.h>
#include <linux/rtnetlink.h>
#include <net/tcx.h>

#include "pipeline.h"

#ifdef CONFIG_HOOKCHAIN

DECLARE_STATIC_KEY_FALSE(hookchain_ingress_key);
#define hookchain_ingress_active() static_branch_unlikely(&hookchain_ingress_key)

/* divert.c */
enum hookchain_fate hookchain_ingress_from_ifb(struct sk_buff *skb);

static __always_inline bpf_func_t hookchain_code(const struct hookchain_pipeline *pipeline)
{
	/* Only bpf_prog_run() keeps a program's run time. */
	if (!IS_ENABLED(CONFIG_HOOKCHAIN_JIT) || static_branch_unlikely(&bpf_stats_enabled_key))
		return NULL;

	return READ_ONCE(pipeline->code);
}

static __always_inline unsigned int hookchain_code_call(bpf_func_t code, struct sk_buff *skb,
							struct hookchain_run *run)
{
	nf_skip_egress(skb, true);

	return code(skb, (void *)run);
}

static __always_inline enum hookchain_fate
hookchain_run(struct sk_buff *skb, const struct hookchain_pipeline *pipeline)
{
	bpf_func_t code = hookchain_code(pipeline);
	struct hookchain_run run __uninitialized;
	struct bpf_net_context *context;
	unsigned int fate;

	if (unlikely(!code))
		return !pipeline->len ? HOOKCHAIN_FATE_PASSED :
		       hookchain_run_skipping(skb, pipeline, HOOKCHAIN_PATH_USUAL, false);

	/* BH is off, but netfilter hooks expect this flavour. */
	rcu_read_lock();
	context = bpf_net_ctx_set(&run.bpf_context);
	run.progress = (struct hookchain_progress){};

	fate = hookchain_code_call(code, skb, &run);
	if (fate != HOOKCHAIN_FATE_PASSED) {
		/* Keep the test above, which serves the caller too. */
		barrier();
		if (unlikely(fate >= HOOKCHAIN_STOP_BEFORE))
			fate = hookchain_run_on(skb, pipeline, &run, fate);
	}

	bpf_net_ctx_clear(context);
	rcu_read_unlock();

	return fate;
}

static __always_inline const struct hookchain_pipeline *
hookchain_ingress_pipeline(struct sk_buff *skb)
{
	if (static_branch_unlikely(&hookchain_bypass_key) && unlikely(skb->hookchain_bypass))
		hookchain_bypass_receive(skb);

	return rcu_dereference_bh(skb->dev->hookchain_ingress);
}

static __always_inline void hookchain_skb_prepare(struct sk_buff *skb, bool ingress)
{
	qdisc_skb_cb(skb)->pkt_len = skb->len;
	tcx_set_ingress(skb, ingress);
}

static __always_inline enum hookchain_fate
hookchain_ingress(struct sk_buff *skb, const struct hookchain_pipeline *pipeline)
{
	hookchain_skb_prepare(skb, true);

	return hookchain_run(skb, pipeline);
}

/* A packet that ifb hands back skips only nft here, like a redirected one. Its
 * tc_skip_classify makes the first tc action that it meets say ok.
 */
static __always_inline enum hookchain_fate
hookchain_egress_run(struct sk_buff *skb, const struct hookchain_pipeline *pipeline)
{
	const enum hookchain_path path = HOOKCHAIN_PATH_REDIRECT;

	if (unlikely(skb->nf_skip_egress) && (pipeline->path_skip[path] || skb->tc_skip_classify))
		return hookchain_run_skipping(skb, pipeline, path, skb->tc_skip_classify);

	return hookchain_run(skb, pipeline);
}

static __always_inline void hookchain_egress_enter(struct sk_buff *skb)
{
	if (static_branch_unlikely(&hookchain_bypass_key))
		hookchain_bypass_send(skb);
}

/* What a redirect or a bypass flag skips, it skips on one device, not on those below it. */
static __always_inline void hookchain_egress_leave(struct sk_buff *skb)
{
	nf_skip_egress(skb, false);
	skb->hookchain_bypass = 0;
}

/* Returns false if the packet is gone. Sets @skip_txq if a tc action chose the queue. */
static __always_inline bool hookchain_egress(struct sk_buff *skb, struct net_device *dev,
					     int *rc, bool *skip_txq)
{
	enum hookchain_fate fate = HOOKCHAIN_FATE_PASSED;
	const struct hookchain_pipeline *pipeline;
	bool outer;

	hookchain_egress_enter(skb);
	pipeline = rcu_dereference_bh(dev->hookchain_egress);
	if (pipeline && static_branch_unlikely(&hookchain_txqueue_key) && pipeline->has_tc) {
		outer = netdev_xmit_skip_txqueue(false);
		fate = hookchain_egress_run(skb, pipeline);
		*skip_txq = netdev_xmit_skip_txqueue(outer);
	} else if (pipeline) {
		fate = hookchain_egress_run(skb, pipeline);
	}

	if (fate != HOOKCHAIN_FATE_PASSED) {
		*rc = fate & 1;
		return false;
	}

	hookchain_egress_leave(skb);

	return true;
}

#else

static inline const struct hookchain_pipeline *hookchain_ingress_pipeline(struct sk_buff *skb)
{
	return NULL;
}

static inline enum hookchain_fate hookchain_ingress(struct sk_buff *skb,
						    const struct hookchain_pipeline *pipeline)
{
	return HOOKCHAIN_FATE_PASSED;
}

static inline enum hookchain_fate hookchain_ingress_from_ifb(struct sk_buff *skb)
{
	return HOOKCHAIN_FATE_PASSED;
}

static inline bool hookchain_egress(struct sk_buff *skb, struct net_device *dev, int *rc,
				    bool *skip_txq)
{
	return true;
}

#endif /* CONFIG_HOOKCHAIN */

static __always_inline bool hookchain_skb_left_an_ingress(const struct sk_buff *skb)
{
#ifdef CONFIG_NET_REDIRECT
	return skb->from_ingress;
#else
	return false;
#endif
}

static __always_inline bool hookchain_ingress_passed(enum hookchain_fate fate, int *ret)
{
	if (fate == HOOKCHAIN_FATE_TAKEN || fate == HOOKCHAIN_FATE_DROPPED)
		*ret = fate & 1;

	return fate == HOOKCHAIN_FATE_PASSED;
}

#endif /* _HOOKCHAIN_HOOKS_H */
