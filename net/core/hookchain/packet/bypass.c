// SPDX-License-Identifier: GPL-2.0
/* Bypass flags: the kinds of entries that a packet skips here, and at its next egress.
 *
 * They are cleared by default. A packet keeps them only on its way from an ingress
 * to an egress, and on the few steps up that hookchain_bypass_receive() lists, so
 * no driver has to know about them.
 */

#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/if_vlan.h>
#include <net/hookchain_early.h>

#include "core.h"
#include "hooks.h"

DEFINE_STATIC_KEY_FALSE(hookchain_bypass_key);

/* The entry that is running on this CPU, if its bypass option watches the mark. */
static DEFINE_PER_CPU(struct hookchain_marking *, hookchain_marking);

/* Nothing looks at the flags until something can set them. That is never undone,
 * since a packet may carry its flags for as long as it is queued.
 */
void hookchain_bypass_arm(void)
{
	lockdep_assert_held(&hookchain_mutex);

	if (static_key_enabled(&hookchain_bypass_key))
		return;

	hookchain_key_get(HOOKCHAIN_POINT_INGRESS);
	hookchain_key_get(HOOKCHAIN_POINT_EGRESS);
	static_branch_enable(&hookchain_bypass_key);
	hookchain_upkeep_regenerate();
}

static bool hookchain_bypass_survives(const struct net_device *dev)
{
#if IS_ENABLED(CONFIG_VLAN_8021Q)
	if (is_vlan_dev(dev))
		return net_eq(dev_net(dev), dev_net(vlan_dev_priv(dev)->real_dev));
#endif

	return netif_is_bridge_master(dev) || netif_is_lag_master(dev);
}

/* A packet that has flags is received, for the first time or by an upper device. */
void hookchain_bypass_receive(struct sk_buff *skb)
{
	/* It has been received already, at this device's early point. */
	if (hookchain_early_active() && skb->hookchain_bypass & HOOKCHAIN_STAMP)
		return;

	skb->hookchain_bypass &= hookchain_bypass_survives(skb->dev) ? HOOKCHAIN_BYPASS_EGRESS : 0;
}

/* The flags that @skb has earned. A socket can set any mark, so only a change counts. */
static u16 hookchain_marking_flags(const struct hookchain_marking *marking,
				   const struct sk_buff *skb)
{
	const struct hookchain_bypass *bypass = marking->bypass;

	return bypass && (skb->mark & bypass->mask) == bypass->mark ? bypass->flags : 0;
}

void hookchain_marking_begin(struct hookchain_marking *marking, const struct sk_buff *skb,
			     const struct hookchain_bypass *bypass)
{
	*marking = (struct hookchain_marking){
		.bypass = (skb->mark & bypass->mask) != bypass->mark ? bypass : NULL,
		.skb = skb,
		.head = skb->head,
		.iif = skb_at_tc_ingress(skb) ? skb->skb_iif : 0,
		.outer = __this_cpu_read(hookchain_marking),
	};
	__this_cpu_write(hookchain_marking, marking);
}

/* @skb is NULL if the packet is gone. */
void hookchain_marking_end(struct hookchain_marking *marking, struct sk_buff *skb)
{
	__this_cpu_write(hookchain_marking, marking->outer);
	if (skb)
		skb->hookchain_bypass |= hookchain_marking_flags(marking, skb);
}

/* The entry itself sends on the packet, or a clone. A second clone might be one that a
 * bridge has made of the first, beyond the egress that the flags were for.
 */
static void hookchain_marking_send(struct hookchain_marking *marking, struct sk_buff *skb)
{
	if (skb != marking->skb && skb->head != marking->head)
		return;

	if (skb == marking->skb)
		marking->skb = NULL;
	marking->head = NULL;

	/* mirred can have another device receive and forward it, all within the entry. */
	if (!marking->iif || skb->skb_iif == marking->iif)
		skb->hookchain_bypass |= hookchain_marking_flags(marking, skb);
}

/* Other entries meet @skb on its way, and what they do to the mark is not this one's doing. */
struct hookchain_marking *hookchain_marking_suspend(struct sk_buff *skb)
{
	struct hookchain_marking *marking = __this_cpu_xchg(hookchain_marking, NULL);

	/* Whether a copy gets the flags that it has earned depends on how it is then sent. */
	if (marking && (skb == marking->skb || !hookchain_marking_flags(marking, skb)))
		hookchain_marking_send(marking, skb);

	return marking;
}

void hookchain_marking_resume(struct hookchain_marking *marking)
{
	__this_cpu_write(hookchain_marking, marking);
}

/* A packet reaches an egress. */
void hookchain_bypass_send(struct sk_buff *skb)
{
	struct hookchain_marking *marking = __this_cpu_read(hookchain_marking);

	if (unlikely(marking))
		hookchain_marking_send(marking, skb);

	skb->hookchain_bypass >>= HOOKCHAIN_BYPASS_SHIFT;
}

static bool hookchain_bypass_is_valid(u32 kinds, u32 scope)
{
	return !(kinds & ~HOOKCHAIN_BYPASS_HERE) && scope && !(scope & ~HOOKCHAIN_SCOPES);
}

/**
 * hookchain_bypass_set - make a packet skip some kinds of entries
 * @skb: the packet that an entry is judging
 * @kinds: a bit for each enum hookchain_kind
 * @scope: HOOKCHAIN_SCOPE_HERE, HOOKCHAIN_SCOPE_EGRESS or both
 *
 * Return: 0 or -EINVAL.
 */
int hookchain_bypass_set(struct sk_buff *skb, u32 kinds, u32 scope)
{
	if (!hookchain_bypass_is_valid(kinds, scope))
		return -EINVAL;

	skb->hookchain_bypass |= hookchain_bypass_flags(kinds, scope);

	return 0;
}
EXPORT_SYMBOL_GPL(hookchain_bypass_set);

/**
 * hookchain_bypass_clear - undo hookchain_bypass_set(), whoever called it
 * @skb: the packet that an entry is judging
 * @kinds: a bit for each enum hookchain_kind
 * @scope: HOOKCHAIN_SCOPE_HERE, HOOKCHAIN_SCOPE_EGRESS or both
 *
 * Return: 0 or -EINVAL.
 */
int hookchain_bypass_clear(struct sk_buff *skb, u32 kinds, u32 scope)
{
	if (!hookchain_bypass_is_valid(kinds, scope))
		return -EINVAL;

	skb->hookchain_bypass &= ~hookchain_bypass_flags(kinds, scope);

	return 0;
}
EXPORT_SYMBOL_GPL(hookchain_bypass_clear);

/**
 * hookchain_bypass_get - the kinds that a packet skips
 * @skb: the packet that an entry is judging
 * @scope: HOOKCHAIN_SCOPE_HERE, HOOKCHAIN_SCOPE_EGRESS or both
 *
 * Return: a bit for each kind that is set in any of those scopes.
 */
u32 hookchain_bypass_get(const struct sk_buff *skb, u32 scope)
{
	return hookchain_bypass_kinds(skb->hookchain_bypass &
				      hookchain_bypass_flags(HOOKCHAIN_BYPASS_HERE, scope));
}
EXPORT_SYMBOL_GPL(hookchain_bypass_get);

__bpf_kfunc_start_defs();

__bpf_kfunc int bpf_hookchain_bypass_set(struct __sk_buff *skb, u32 kinds, u32 scope)
{
	return hookchain_bypass_set((struct sk_buff *)skb, kinds, scope);
}

__bpf_kfunc int bpf_hookchain_bypass_clear(struct __sk_buff *skb, u32 kinds, u32 scope)
{
	return hookchain_bypass_clear((struct sk_buff *)skb, kinds, scope);
}

__bpf_kfunc u32 bpf_hookchain_bypass_get(struct __sk_buff *skb, u32 scope)
{
	return hookchain_bypass_get((struct sk_buff *)skb, scope);
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(hookchain_kfunc_ids)
BTF_ID_FLAGS(func, bpf_hookchain_bypass_set, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_hookchain_bypass_clear, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_hookchain_bypass_get, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(hookchain_kfunc_ids)

BTF_ID_LIST_SINGLE(hookchain_setter_id, func, bpf_hookchain_bypass_set)

/* The verifier asks this of each call. It is the one place that sees a program
 * however it comes to run: as an entry, an action, a tail call or an extension.
 */
static int hookchain_kfunc_filter(const struct bpf_prog *prog, u32 id)
{
	if (id == *hookchain_setter_id) {
		guard(mutex)(&hookchain_mutex);
		hookchain_bypass_arm();
	}

	return 0;
}

static const struct btf_kfunc_id_set hookchain_kfuncs = {
	.set	= &hookchain_kfunc_ids,
	.filter	= hookchain_kfunc_filter,
};

static int __init hookchain_kfuncs_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &hookchain_kfuncs) ?:
	       register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_ACT, &hookchain_kfuncs);
}
late_initcall(hookchain_kfuncs_init);
