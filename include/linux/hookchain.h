/* SPDX-License-Identifier: GPL-2.0 */
/* Add a kernel callback to a device's pipeline, as an entry of kind "module". */
#ifndef _LINUX_HOOKCHAIN_H
#define _LINUX_HOOKCHAIN_H

#include <linux/types.h>
#include <uapi/linux/hookchain.h>

struct net_device;
struct sk_buff;

/**
 * typedef hookchain_hookfn - judge a packet
 * @priv: from the hook
 * @skb: the packet, with its data at the network header at early and ingress, and
 *	at the link-layer header elsewhere. It may be cloned. Leave its cb alone.
 *
 * Called with BH off, under RCU, on any number of CPUs at once.
 *
 * Return: the verdict. After HOOKCHAIN_VERDICT_TAKEN the callback owns @skb;
 * after any other, the pipeline does. At early, call hookchain_divert() before
 * sending the packet or a copy anywhere.
 */
typedef enum hookchain_verdict hookchain_hookfn(void *priv, struct sk_buff *skb);

/**
 * struct hookchain_selector - some entries
 * @kind: their kind
 * @glob: a pattern for their names, or NULL for any
 */
struct hookchain_selector {
	enum hookchain_kind kind;
	const char *glob;
};

/**
 * struct hookchain_hook - a callback and its terms
 * @name: of its entries
 * @owner: its ok skips the later entries of this owner
 * @point: where it runs
 * @flags: any of HOOKCHAIN_FLAG_MANDATORY, _OBSERVER and _DISABLED
 * @where: its position, or 0 for the default
 * @anchor: what HOOKCHAIN_WHERE_BEFORE and HOOKCHAIN_WHERE_AFTER refer to
 * @fn: the callback
 * @priv: its first argument
 */
struct hookchain_hook {
	const char *name;
	const char *owner;
	enum hookchain_point_id point;
	u32 flags;
	enum hookchain_where where;
	struct hookchain_selector anchor;
	hookchain_hookfn *fn;
	void *priv;
};

int hookchain_register(struct net_device *dev, const struct hookchain_hook *hook);
void hookchain_unregister(const struct hookchain_hook *hook);

bool hookchain_divert(struct sk_buff *skb);

int hookchain_bypass_set(struct sk_buff *skb, u32 kinds, u32 scope);
int hookchain_bypass_clear(struct sk_buff *skb, u32 kinds, u32 scope);
u32 hookchain_bypass_get(const struct sk_buff *skb, u32 scope);

#endif /* _LINUX_HOOKCHAIN_H */
