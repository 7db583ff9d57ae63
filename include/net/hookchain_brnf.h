/* SPDX-License-Identifier: GPL-2.0 */
/* How netfilter, the bridge and br_netfilter report what decides whether
 * br_netfilter's hooks are registered. Most calls may wait for an RCU grace
 * period, and none takes RTNL. A call that returns an error has changed nothing.
 */
#ifndef _NET_HOOKCHAIN_BRNF_H
#define _NET_HOOKCHAIN_BRNF_H

#include <linux/netfilter.h>

struct ctl_table;

#define HOOKCHAIN_BRNF_HOOKS	6

#ifdef CONFIG_HOOKCHAIN_BRNF

/* The priv of an IP hook that accepts any packet without a socket, as bridged ones are. */
extern char hookchain_brnf_blind;
#define HOOKCHAIN_BRNF_BLIND	(&hookchain_brnf_blind)

/* netfilter: before the queue handler is published, and after it has gone. */
void hookchain_brnf_set_queue(bool present);

/* netfilter: before a hook is published, and after it has gone. */
int hookchain_brnf_hook_get(struct net *net, int pf, const struct nf_hook_ops *ops);
void hookchain_brnf_hook_put(struct net *net, int pf, const struct nf_hook_ops *ops);

/* netfilter, under nf_hook_mutex, with an array that holds the hook. */
void hookchain_brnf_hook_adding(struct net *net, int pf, const struct nf_hook_ops *ops,
				struct nf_hook_entries *unpublished);
void hookchain_brnf_hook_removing(struct net *net, int pf, const struct nf_hook_ops *ops,
				  const struct nf_hook_entries *entries);

/* The bridge, whether or not br_netfilter is loaded. */
int hookchain_brnf_bridge_get(struct net *net);
void hookchain_brnf_bridge_put(struct net *net);
int hookchain_brnf_flag_get(struct net *net, int pf);
void hookchain_brnf_flag_put(struct net *net, int pf);

/* br_netfilter. */
void hookchain_brnf_adopt_sysctl(struct net *net, int pf, struct ctl_table *sysctl);
int hookchain_brnf_register(struct net *net, const struct nf_hook_ops *ops, unsigned int n);
void hookchain_brnf_unregister(struct net *net, const struct nf_hook_ops *ops, unsigned int n);

/* Whether the pre-routing hook, which was called with @priv, may divert a packet. */
static inline bool hookchain_brnf_is_open(const void *priv)
{
	/* Pairs with hookchain_brnf_arm(): the later hooks are there. */
	return smp_load_acquire((const bool *)priv);
}

#else

#define HOOKCHAIN_BRNF_BLIND	NULL

static inline void hookchain_brnf_set_queue(bool present)
{
}

static inline int hookchain_brnf_hook_get(struct net *net, int pf, const struct nf_hook_ops *ops)
{
	return 0;
}

static inline void hookchain_brnf_hook_put(struct net *net, int pf, const struct nf_hook_ops *ops)
{
}

static inline void hookchain_brnf_hook_adding(struct net *net, int pf,
					      const struct nf_hook_ops *ops,
					      struct nf_hook_entries *unpublished)
{
}

static inline void hookchain_brnf_hook_removing(struct net *net, int pf,
						const struct nf_hook_ops *ops,
						const struct nf_hook_entries *entries)
{
}

static inline int hookchain_brnf_bridge_get(struct net *net)
{
	return 0;
}

static inline void hookchain_brnf_bridge_put(struct net *net)
{
}

static inline int hookchain_brnf_flag_get(struct net *net, int pf)
{
	return 0;
}

static inline void hookchain_brnf_flag_put(struct net *net, int pf)
{
}

static inline void hookchain_brnf_adopt_sysctl(struct net *net, int pf, struct ctl_table *sysctl)
{
}

#define hookchain_brnf_register		nf_register_net_hooks
#define hookchain_brnf_unregister	nf_unregister_net_hooks

static inline bool hookchain_brnf_is_open(const void *priv)
{
	return true;
}

#endif /* CONFIG_HOOKCHAIN_BRNF */

#endif /* _NET_HOOKCHAIN_BRNF_H */
