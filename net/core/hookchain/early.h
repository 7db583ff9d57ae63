/* SPDX-License-Identifier: GPL-2.0 */
/* The early point's part in receiving a packet, inlined in net/core/gro.c and dev.c. */
#ifndef _HOOKCHAIN_EARLY_H
#define _HOOKCHAIN_EARLY_H

#include <net/hookchain_early.h>

#include "hooks.h"

#ifdef CONFIG_HOOKCHAIN

/* net/core/dev.c */
int dev_xmit_skb(struct sk_buff *skb, struct Qdisc *q, struct netdev_queue *txq);
void dev_deliver_taps(struct sk_buff *skb);
void dev_receive_here(struct sk_buff *skb);

/* An early pipeline at work. */
struct hookchain_hearing {
	const struct hookchain_pipeline *early;
	const struct sk_buff *skb;
	bool untapped;	/* the packet has not been shown to taps */
};

/* divert.c: the one that this CPU is in, or NULL. */
DECLARE_PER_CPU(struct hookchain_hearing *, hookchain_hearing);

/* early.c */
bool hookchain_early_meet(struct napi_struct *napi, struct sk_buff *skb);
enum hookchain_fate hookchain_early_catch_up(struct sk_buff *skb,
					     const struct hookchain_pipeline *early);

static __always_inline struct hookchain_hearing *
hookchain_early_swap(struct hookchain_hearing *next)
{
	return __this_cpu_xchg(hookchain_hearing, next);
}

/**
 * hookchain_early_receive - run the early pipeline for a packet on its way into GRO
 * @napi: what received it
 * @skb: the packet
 *
 * Return: false if the packet is gone.
 */
static __always_inline bool hookchain_early_receive(struct napi_struct *napi, struct sk_buff *skb)
{
	return likely(hookchain_early_spares(skb)) || hookchain_early_meet(napi, skb);
}

/**
 * hookchain_early_due - the early pipeline, if a packet has yet to meet it
 * @skb: a packet that is about to meet @ingress
 * @ingress: what the caller has just read from the device
 *
 * That is so if the packet did not come by way of GRO, or if a chain has been
 * promoted since it did. Otherwise the packet loses its stamp. A flowtable alone
 * is never due, since it runs at ingress too. Nor is anything while @ingress is
 * closed: it might open just after the packet has passed a chain with no rules yet.
 *
 * Return: the pipeline, or NULL.
 */
static __always_inline const struct hookchain_pipeline *
hookchain_early_due(struct sk_buff *skb, const struct hookchain_pipeline *ingress)
{
	u16 stamp = skb->hookchain_bypass & HOOKCHAIN_STAMP;
	const struct hookchain_pipeline *early;

	/* A chain joins early before it leaves ingress: hookchain_promote_derive(). */
	smp_rmb();
	early = rcu_dereference_bh(skb->dev->hookchain_early);
	if (early && !early->only_forwards && (!stamp || stamp != early->stamp) &&
	    ingress != &hookchain_closed)
		return early;
	/* And is back at ingress before it leaves early: hookchain_promote_hand_back(). */
	smp_rmb();

	if (stamp)
		skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;
	/* Another device's early point may have given it one. */
	skb->hookchain_tag = 0;

	/* Another pipeline might forward this packet at once, ahead of those that are held. */
	if (__this_cpu_read(hookchain_batch.ingress) != ingress) {
		hookchain_batch_yield();
		__this_cpu_write(hookchain_batch.ingress, ingress);
		__this_cpu_write(hookchain_batch.clear_to, NULL);
	}

	return NULL;
}

/* The ingress pipeline or NULL, and in @early one that comes first. */
static __always_inline const struct hookchain_pipeline *
hookchain_receive_pipelines(struct sk_buff *skb, const struct hookchain_pipeline **early)
{
	const struct hookchain_pipeline *ingress;

	/* The early point holds this key too. */
	*early = NULL;
	if (!hookchain_ingress_active())
		return NULL;

	ingress = hookchain_ingress_pipeline(skb);
	if (hookchain_early_active())
		*early = hookchain_early_due(skb, ingress);

	return ingress;
}

#else

static inline bool hookchain_early_receive(struct napi_struct *napi, struct sk_buff *skb)
{
	return true;
}

static inline enum hookchain_fate hookchain_early_catch_up(struct sk_buff *skb,
							   const struct hookchain_pipeline *early)
{
	return HOOKCHAIN_FATE_PASSED;
}

static inline const struct hookchain_pipeline *
hookchain_receive_pipelines(struct sk_buff *skb, const struct hookchain_pipeline **early)
{
	*early = NULL;

	return NULL;
}

#endif /* CONFIG_HOOKCHAIN */
#endif /* _HOOKCHAIN_EARLY_H */
