// SPDX-License-Identifier: GPL-2.0
/* hookchain: one ordered pipeline for each point of a network device. */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "core.h"

/* Guards all control state; core.h has the rules. */
DEFINE_MUTEX(hookchain_mutex);

const struct hookchain_kind_ops * const hookchain_kinds[HOOKCHAIN_KINDS] = {
	[HOOKCHAIN_KIND_TCX]	= &hookchain_tcx_ops,
	[HOOKCHAIN_KIND_TC]	= PTR_IF(IS_ENABLED(CONFIG_NET_CLS_ACT), &hookchain_tc_ops),
	[HOOKCHAIN_KIND_NFT]	= PTR_IF(IS_ENABLED(CONFIG_NETFILTER), &hookchain_nft_ops),
	[HOOKCHAIN_KIND_BPF]	= &hookchain_native_ops,
	[HOOKCHAIN_KIND_MODULE]	= &hookchain_native_ops,
};

static unsigned int hookchain_net_id __read_mostly;

struct hookchain_net *hookchain_net(const struct net *net)
{
	return net_generic(net, hookchain_net_id);
}

/**
 * hookchain_level - how privileged the caller is
 * @net: a namespace that the caller may administer
 * @request: the caller's netlink message, if it came that way
 *
 * Those who may administer @net have CAP_NET_ADMIN over its user namespace or an
 * ancestor. These form one line, so depth alone says who may undo whose work.
 *
 * Return: the depth of the highest of them over which the caller has it.
 */
int hookchain_level(const struct net *net, const struct sk_buff *request)
{
	struct user_namespace *ns = net->user_ns;

	while (ns->parent && ns_capable_noaudit(ns->parent, CAP_NET_ADMIN) &&
	       (!request || netlink_ns_capable(request, ns->parent, CAP_NET_ADMIN)))
		ns = ns->parent;

	return ns->level;
}

u64 hookchain_next_seq(void)
{
	static atomic64_t seq;

	return atomic64_inc_return(&seq);
}

/* Have a worker's allocations charged to the cgroup that paid for @object, which
 * is from kmalloc(), or NULL.
 */
struct mem_cgroup *hookchain_payer_begin(const void *object)
{
	struct mem_cgroup *memcg;

	guard(rcu)();
	memcg = object ? mem_cgroup_from_slab_obj((void *)object) : NULL;

	return set_active_memcg(mem_cgroup_tryget(memcg) ? memcg : NULL);
}

void hookchain_payer_end(struct mem_cgroup *old)
{
	mem_cgroup_put(set_active_memcg(old));
}

static int __net_init hookchain_net_init(struct net *net)
{
	struct hookchain_net *hn = hookchain_net(net);

	hn->net = net;
	INIT_LIST_HEAD(&hn->nft_pending);
	INIT_LIST_HEAD(&hn->sessions);
	hookchain_standing_init(hn);

	return hookchain_quota_init(hn);
}

static void __net_exit hookchain_net_exit(struct net *net)
{
	hookchain_standing_exit(hookchain_net(net));
	hookchain_quota_exit(hookchain_net(net));
}

static struct pernet_operations hookchain_net_ops = {
	.init	= hookchain_net_init,
	.exit	= hookchain_net_exit,
	.id	= &hookchain_net_id,
	.size	= sizeof(struct hookchain_net),
};

/* Without hookchain no filter would run, so there is no going on without it. */
static int __init hookchain_init(void)
{
	int err;

	err = register_pernet_subsys(&hookchain_net_ops) ?:
	      register_netdevice_notifier(&hookchain_dev_notifier) ?:
	      hookchain_upkeep_init() ?:
	      hookchain_nl_init();
	if (err)
		panic("hookchain: cannot start: %d\n", err);

	return 0;
}
subsys_initcall(hookchain_init);
