// SPDX-License-Identifier: GPL-2.0
/* Register br_netfilter's hooks only while they matter: while a namespace has a
 * bridge and, for one of IPv4, IPv6 and ARP, both a call switch that is on and a
 * hook that bridged packets would be shown.
 *
 * A packet can wait in nfqueue until a rule has come. So while there is such a queue,
 * the bridge's own hooks, which could put it there, count as well.
 *
 * Each of those is a count. Whoever raises one arms the namespace first, and
 * fails if that fails, so there is no moment at which a rule misses a packet.
 *
 * Lock order: RTNL or nf_tables' commit mutex, net_rwsem, hookchain_brnf.lock,
 * nf_hook_mutex.
 */

#include <linux/netfilter_arp.h>
#include <linux/rtnetlink.h>
#include <linux/sysctl.h>
#include <net/hookchain_brnf.h>
#include <net/netns/generic.h>

/**
 * struct hookchain_brnf_family - IPv4, IPv6 or ARP in one namespace
 * @sysctl: 1 while its bridge-nf-call sysctl is on
 * @flags: how many bridges have its nf_call option on
 * @watchers: how many of its hooks could see a bridged packet, or are about to
 */
struct hookchain_brnf_family {
	unsigned int sysctl;
	unsigned int flags;
	unsigned int watchers;
};

/**
 * struct hookchain_brnf_hook - one of br_netfilter's hooks
 * @ops: a copy of its own
 * @ahead: how many hooks of its priority have come since br_netfilter asked for
 *	it. Among equals the newer runs first, so it goes behind that many.
 *	Under nf_hook_mutex.
 */
struct hookchain_brnf_hook {
	struct nf_hook_ops ops;
	unsigned int ahead;
};

/**
 * struct hookchain_brnf - one namespace
 * @armed: pre-routing diverts packets. It is the hooks' priv.
 * @hooked: the hooks are registered
 * @since: RCU's state when it was last armed
 * @net: the namespace
 * @lock: guards the rest
 * @bridges: how many it has
 * @bridge_hooks: how many hooks of the bridge family it has, but for ours
 * @families: the other counts
 * @len: of @hooks; 0 until br_netfilter has met a bridge here
 * @hooks: pre-routing first
 */
struct hookchain_brnf {
	bool armed;
	bool hooked;
	unsigned long since;
	struct net *net;
	struct mutex lock; /* held across grace periods */
	unsigned int bridges;
	unsigned int bridge_hooks;
	struct hookchain_brnf_family families[3];
	unsigned int len;
	struct hookchain_brnf_hook hooks[HOOKCHAIN_BRNF_HOOKS];
};

static unsigned int hookchain_brnf_id __read_mostly;
static bool hookchain_brnf_has_queue;

char hookchain_brnf_blind;

static struct hookchain_brnf *hookchain_brnf(const struct net *net)
{
	return net_generic(net, hookchain_brnf_id);
}

static struct hookchain_brnf_family *hookchain_brnf_family(struct hookchain_brnf *brnf, int pf)
{
	return &brnf->families[pf == NFPROTO_IPV4 ? 0 : pf == NFPROTO_IPV6 ? 1 : 2];
}

static bool hookchain_brnf_is_needed(const struct hookchain_brnf *brnf)
{
	bool may_queue = brnf->bridge_hooks && READ_ONCE(hookchain_brnf_has_queue);
	unsigned int i;

	lockdep_assert_held(&brnf->lock);

	if (!brnf->len || !brnf->bridges)
		return false;

	for (i = 0; i < ARRAY_SIZE(brnf->families); i++) {
		const struct hookchain_brnf_family *family = &brnf->families[i];

		if ((family->watchers || may_queue) && (family->sysctl || family->flags))
			return true;
	}

	return false;
}

/* Pre-routing goes last, when the others' going has emptied nfqueue. */
static void hookchain_brnf_unhook(struct hookchain_brnf *brnf, unsigned int n)
{
	while (n--)
		nf_unregister_net_hook(brnf->net, &brnf->hooks[n].ops);
}

static int hookchain_brnf_hook(struct hookchain_brnf *brnf)
{
	unsigned int i;
	int err;

	for (i = 0; i < brnf->len; i++) {
		err = nf_register_net_hook(brnf->net, &brnf->hooks[i].ops);
		if (err) {
			hookchain_brnf_unhook(brnf, i);
			return err;
		}
	}
	brnf->hooked = true;

	return 0;
}

static int hookchain_brnf_arm(struct hookchain_brnf *brnf)
{
	int err;

	if (brnf->armed || !hookchain_brnf_is_needed(brnf))
		return 0;

	err = brnf->hooked ? 0 : hookchain_brnf_hook(brnf);
	if (err)
		return err;

	/* Pairs with hookchain_brnf_is_open(). */
	smp_store_release(&brnf->armed, true);
	brnf->since = get_state_synchronize_rcu();

	return 0;
}

/* The later hooks ignore a packet that pre-routing has not diverted, so wait those out. */
static void hookchain_brnf_await(const struct hookchain_brnf *brnf)
{
	if (brnf->armed && !poll_state_synchronize_rcu(brnf->since))
		synchronize_net();
}

static void hookchain_brnf_remove(struct hookchain_brnf *brnf)
{
	WRITE_ONCE(brnf->armed, false);
	if (!brnf->hooked)
		return;

	/* A diverted packet finds its way back by looking for the pre-routing
	 * hook, and would skip bridge chains if that had gone. A dying namespace
	 * is losing those chains anyway.
	 */
	if (brnf->bridges && check_net(brnf->net))
		synchronize_net();

	hookchain_brnf_unhook(brnf, brnf->len);
	brnf->hooked = false;
}

/* Removing a hook drops all that the namespace has in nfqueue. While there may be
 * any, the hooks stay, and divert nothing.
 */
static void hookchain_brnf_disarm(struct hookchain_brnf *brnf)
{
	if (hookchain_brnf_is_needed(brnf))
		return;

	if (READ_ONCE(hookchain_brnf_has_queue))
		WRITE_ONCE(brnf->armed, false);
	else
		hookchain_brnf_remove(brnf);
}

static int hookchain_brnf_raise(struct hookchain_brnf *brnf, unsigned int *count)
{
	int err;

	++*count;
	err = hookchain_brnf_arm(brnf);
	if (err)
		--*count;
	else if (count != &brnf->bridges)
		hookchain_brnf_await(brnf);
	else if (*count == 1)	/* It has no ports yet. */
		brnf->since = get_completed_synchronize_rcu();

	return err;
}

static void hookchain_brnf_lower(struct hookchain_brnf *brnf, unsigned int *count)
{
	--*count;
	hookchain_brnf_disarm(brnf);
}

static int hookchain_brnf_get(struct hookchain_brnf *brnf, unsigned int *count)
{
	int err;

	mutex_lock(&brnf->lock);
	err = hookchain_brnf_raise(brnf, count);
	mutex_unlock(&brnf->lock);

	return err;
}

static void hookchain_brnf_put(struct hookchain_brnf *brnf, unsigned int *count)
{
	mutex_lock(&brnf->lock);
	hookchain_brnf_lower(brnf, count);
	mutex_unlock(&brnf->lock);
}

int hookchain_brnf_bridge_get(struct net *net)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	return hookchain_brnf_get(brnf, &brnf->bridges);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_bridge_get);

void hookchain_brnf_bridge_put(struct net *net)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	hookchain_brnf_put(brnf, &brnf->bridges);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_bridge_put);

int hookchain_brnf_flag_get(struct net *net, int pf)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	return hookchain_brnf_get(brnf, &hookchain_brnf_family(brnf, pf)->flags);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_flag_get);

void hookchain_brnf_flag_put(struct net *net, int pf)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	hookchain_brnf_put(brnf, &hookchain_brnf_family(brnf, pf)->flags);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_flag_put);

static int hookchain_brnf_sysctl(const struct ctl_table *sysctl, int write, void *buffer,
				 size_t *len, loff_t *pos)
{
	struct hookchain_brnf *brnf = sysctl->extra1;
	unsigned int *count = sysctl->extra2;
	struct ctl_table copy = *sysctl;
	int on, err;

	mutex_lock(&brnf->lock);
	on = *count;
	copy.data = &on;
	err = proc_dointvec(&copy, write, buffer, len, pos);
	if (!err && on && !*count)
		err = hookchain_brnf_raise(brnf, count);
	else if (!err && !on && *count)
		hookchain_brnf_lower(brnf, count);
	WRITE_ONCE(*(int *)sysctl->data, *count);
	mutex_unlock(&brnf->lock);

	return err;
}

/* Take over the bridge-nf-call sysctl of @pf, which has its default and is not yet registered. */
void hookchain_brnf_adopt_sysctl(struct net *net, int pf, struct ctl_table *sysctl)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);
	unsigned int *count = &hookchain_brnf_family(brnf, pf)->sysctl;

	sysctl->proc_handler = hookchain_brnf_sysctl;
	sysctl->extra1 = brnf;
	sysctl->extra2 = count;

	mutex_lock(&brnf->lock);
	*count = !!*(int *)sysctl->data;
	mutex_unlock(&brnf->lock);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_adopt_sysctl);

/* Like nf_register_net_hooks(), but the hooks are there only when needed. */
int hookchain_brnf_register(struct net *net, const struct nf_hook_ops *ops, unsigned int n)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);
	unsigned int i;
	int err;

	if (WARN_ON_ONCE(n > ARRAY_SIZE(brnf->hooks)))
		return -E2BIG;

	mutex_lock(&brnf->lock);
	for (i = 0; i < n; i++) {
		brnf->hooks[i] = (struct hookchain_brnf_hook){ .ops = ops[i] };
		brnf->hooks[i].ops.priv = &brnf->armed;
	}
	/* Pairs with hookchain_brnf_equal(). */
	smp_store_release(&brnf->len, n);

	err = hookchain_brnf_arm(brnf);
	if (err)
		WRITE_ONCE(brnf->len, 0);
	hookchain_brnf_await(brnf);
	mutex_unlock(&brnf->lock);

	return err;
}
EXPORT_SYMBOL_GPL(hookchain_brnf_register);

void hookchain_brnf_unregister(struct net *net, const struct nf_hook_ops *ops, unsigned int n)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	mutex_lock(&brnf->lock);
	hookchain_brnf_remove(brnf);
	WRITE_ONCE(brnf->len, 0);
	mutex_unlock(&brnf->lock);
}
EXPORT_SYMBOL_GPL(hookchain_brnf_unregister);

/* nfqueue is about to take packets, or has stopped. If a namespace cannot be armed for
 * that, its first rule still arms it.
 */
void hookchain_brnf_set_queue(bool present)
{
	struct hookchain_brnf *brnf;
	struct net *net;

	WRITE_ONCE(hookchain_brnf_has_queue, present);

	down_read(&net_rwsem);
	for_each_net(net) {
		brnf = hookchain_brnf(net);
		guard(mutex)(&brnf->lock);
		hookchain_brnf_arm(brnf);
		hookchain_brnf_disarm(brnf);
	}
	up_read(&net_rwsem);
	synchronize_net();
}

/* What a hook counts in, if anything. Input hooks can ask which port a packet came in by. */
static unsigned int *hookchain_brnf_count_of(struct hookchain_brnf *brnf, int pf,
					     const struct nf_hook_ops *ops)
{
	if (ops->priv == &brnf->armed || ops->priv == HOOKCHAIN_BRNF_BLIND)
		return NULL;
	if (pf == NFPROTO_BRIDGE)
		return &brnf->bridge_hooks;

	if (pf == NFPROTO_ARP ? ops->hooknum == NF_ARP_FORWARD :
	    (pf == NFPROTO_IPV4 || pf == NFPROTO_IPV6) && ops->hooknum != NF_INET_LOCAL_OUT)
		return &hookchain_brnf_family(brnf, pf)->watchers;

	return NULL;
}

int hookchain_brnf_hook_get(struct net *net, int pf, const struct nf_hook_ops *ops)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);
	unsigned int *count = hookchain_brnf_count_of(brnf, pf, ops);

	return count ? hookchain_brnf_get(brnf, count) : 0;
}

void hookchain_brnf_hook_put(struct net *net, int pf, const struct nf_hook_ops *ops)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);
	unsigned int *count = hookchain_brnf_count_of(brnf, pf, ops);

	if (count)
		hookchain_brnf_put(brnf, count);
}

/* The hook of br_netfilter that has the same place and priority as @ops, if any. */
static struct hookchain_brnf_hook *hookchain_brnf_equal(struct hookchain_brnf *brnf, int pf,
							const struct nf_hook_ops *ops)
{
	/* Pairs with hookchain_brnf_register(). */
	unsigned int i, len = smp_load_acquire(&brnf->len);

	for (i = 0; i < len; i++) {
		const struct nf_hook_ops *own = &brnf->hooks[i].ops;

		if (own->pf == pf && own->hooknum == ops->hooknum && own->priority == ops->priority)
			return &brnf->hooks[i];
	}

	return NULL;
}

/* netfilter has put @hook first among its equals. */
static void hookchain_brnf_move_back(const struct hookchain_brnf_hook *hook,
				     struct nf_hook_entries *entries)
{
	struct nf_hook_ops **ops = nf_hook_entries_get_hook_ops(entries);
	unsigned int i, left = hook->ahead;

	for (i = 0; left && i + 1 < entries->num_hook_entries; i++) {
		if (ops[i] != &hook->ops)
			continue;
		swap(ops[i], ops[i + 1]);
		swap(entries->hooks[i], entries->hooks[i + 1]);
		left--;
	}
}

void hookchain_brnf_hook_adding(struct net *net, int pf, const struct nf_hook_ops *ops,
				struct nf_hook_entries *unpublished)
{
	struct hookchain_brnf_hook *hook = hookchain_brnf_equal(hookchain_brnf(net), pf, ops);

	if (!hook)
		return;

	if (ops == &hook->ops)
		hookchain_brnf_move_back(hook, unpublished);
	else
		hook->ahead++;
}

void hookchain_brnf_hook_removing(struct net *net, int pf, const struct nf_hook_ops *ops,
				  const struct nf_hook_entries *entries)
{
	struct hookchain_brnf_hook *hook = hookchain_brnf_equal(hookchain_brnf(net), pf, ops);
	struct nf_hook_ops **all = nf_hook_entries_get_hook_ops(entries);
	unsigned int i, rank = 0;

	if (!hook || ops == &hook->ops)
		return;

	/* The stand-in for a removed hook has a priority, but no family. */
	for (i = 0; i < entries->num_hook_entries && all[i] != ops; i++)
		rank += all[i]->priority == ops->priority && all[i]->pf && all[i] != &hook->ops;

	if (rank < hook->ahead)
		hook->ahead--;
}

static int __net_init hookchain_brnf_net_init(struct net *net)
{
	struct hookchain_brnf *brnf = hookchain_brnf(net);

	brnf->net = net;
	mutex_init(&brnf->lock);

	return 0;
}

static struct pernet_operations hookchain_brnf_net_ops = {
	.init	= hookchain_brnf_net_init,
	.id	= &hookchain_brnf_id,
	.size	= sizeof(struct hookchain_brnf),
};

/* Ahead of all that registers a netfilter hook, none of which could go on without it. */
static int __init hookchain_brnf_init(void)
{
	if (register_pernet_subsys(&hookchain_brnf_net_ops))
		panic("hookchain: cannot count netfilter hooks\n");

	return 0;
}
core_initcall(hookchain_brnf_init);
