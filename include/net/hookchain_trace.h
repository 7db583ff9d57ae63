/* SPDX-License-Identifier: GPL-2.0 */
/* How an entry that sends a packet elsewhere tells a trace where. */
#ifndef _NET_HOOKCHAIN_TRACE_H
#define _NET_HOOKCHAIN_TRACE_H

#include <linux/jump_label.h>
#include <linux/types.h>

struct net_device;
struct sk_buff;

#ifdef CONFIG_HOOKCHAIN
DECLARE_STATIC_KEY_FALSE(hookchain_trace_key);
#define hookchain_tracing()	static_branch_unlikely(&hookchain_trace_key)
#else
#define hookchain_tracing()	false
#endif

void __hookchain_trace_forward(const struct sk_buff *skb, const struct net_device *to,
			       bool ingress);

/**
 * hookchain_trace_forward - note that the running entry passes a packet on
 * @skb: the packet or a copy of it, still on the device that it came through
 * @to: the device that it goes to
 * @ingress: to be received there, not sent
 */
static inline void hookchain_trace_forward(const struct sk_buff *skb, const struct net_device *to,
					   bool ingress)
{
	if (hookchain_tracing())
		__hookchain_trace_forward(skb, to, ingress);
}

#endif /* _NET_HOOKCHAIN_TRACE_H */
