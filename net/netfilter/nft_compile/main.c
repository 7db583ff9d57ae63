// SPDX-License-Identifier: GPL-2.0
/* The compiler's namespaces, and its switch. */

#include <linux/sched/signal.h>
#include <linux/sysctl.h>

#include "chain.h"

static struct nft_pool nft_host_pool = {
	.most_bytes	= SZ_128M,
	.most_time	= 30 * HZ,
	.engine		= IS_ENABLED(CONFIG_HOOKCHAIN_JIT) ? NFT_ENGINE_NATIVE : NFT_ENGINE_LOOKUP,
};

/* JIT memory is scarce and global, so other user namespaces get none. */
static struct nft_pool nft_userns_pool = {
	.most_bytes	= SZ_32M,
	.most_time	= HZ / 2,
	.engine		= NFT_ENGINE_LOOKUP,
};

static unsigned int nft_compile_net_id __read_mostly;
static u8 nft_compile_switch = NFT_ENGINE_NATIVE;
static struct ctl_table_header *nft_compile_sysctl_header;

struct nft_compile_net *nft_compile_net(const struct net *net)
{
	return net_generic(net, nft_compile_net_id);
}

enum nft_engine nft_compile_engine(const struct nft_compile_net *cn)
{
	return min_t(u8, READ_ONCE(nft_compile_switch), cn->pool->engine);
}

static int nft_compile_net_settle(struct net *net)
{
	struct nftables_pernet *nft_net = nft_pernet(net);
	struct nft_table *table;
	struct nft_chain *chain;

	guard(mutex)(&nft_net->commit_mutex);
	list_for_each_entry(table, &nft_net->tables, list) {
		list_for_each_entry(chain, &table->chains, list) {
			if (fatal_signal_pending(current))
				return -EINTR;
			if (nft_is_device_chain(chain))
				nft_backlog_settle(nft_device_chain(chain));
		}
	}

	return 0;
}

/* A write returns once every chain runs as it says. */
static int nft_compile_sysctl(const struct ctl_table *table, int write, void *buffer, size_t *len,
			      loff_t *pos)
{
	int err = proc_dou8vec_minmax(table, write, buffer, len, pos);
	struct net *net;

	if (err || !write)
		return err;

	down_read(&net_rwsem);
	/* NOLINTNEXTLINE(*NullDereference): maybe_get_net() says NULL of a dying one. */
	for_each_net(net) {
		/* The reference keeps it in the list. */
		if (err || !maybe_get_net(net))
			continue;

		up_read(&net_rwsem);
		err = nft_compile_net_settle(net);
		down_read(&net_rwsem);
		put_net(net);
	}
	up_read(&net_rwsem);

	return err;
}

static struct ctl_table nft_compile_sysctls[] = {
	{
		.procname	= "nf_tables_compile",
		.data		= &nft_compile_switch,
		.maxlen		= sizeof(nft_compile_switch),
		.mode		= 0644,
		.proc_handler	= nft_compile_sysctl,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_TWO,
	},
};

static int __net_init nft_compile_net_init(struct net *net)
{
	struct nft_compile_net *cn = nft_compile_net(net);

	cn->net = net;
	cn->pool = net->user_ns == &init_user_ns ? &nft_host_pool : &nft_userns_pool;
	cn->mixed = get_completed_synchronize_rcu();
	nft_backlog_init(cn);

	return 0;
}

/* nf_tables destroys the chains after this, and commits nothing more. */
static void __net_exit nft_compile_net_exit(struct net *net)
{
	struct nftables_pernet *nft_net = nft_pernet(net);
	struct nft_table *table;
	struct nft_chain *chain;

	disable_delayed_work_sync(&nft_compile_net(net)->work);

	guard(mutex)(&nft_net->commit_mutex);
	list_for_each_entry(table, &nft_net->tables, list)
		list_for_each_entry(chain, &table->chains, list)
			nft_compile_release(chain);
}

static struct pernet_operations nft_compile_net_ops = {
	.init	= nft_compile_net_init,
	.exit	= nft_compile_net_exit,
	.id	= &nft_compile_net_id,
	.size	= sizeof(struct nft_compile_net),
};

int __init nft_compile_init(void)
{
	int err = nft_watch_init();

	if (err)
		return err;

	err = -ENOMEM;
	nft_host_pool.queue = alloc_ordered_workqueue("nft_compile", 0);
	if (!nft_host_pool.queue)
		goto err_host_queue;

	nft_userns_pool.queue = alloc_ordered_workqueue("nft_compile_userns", 0);
	if (!nft_userns_pool.queue)
		goto err_userns_queue;

	err = register_pernet_subsys(&nft_compile_net_ops);
	if (err)
		goto err_pernet;

	nft_compile_sysctl_header = register_net_sysctl(&init_net, "net/netfilter",
							nft_compile_sysctls);
	if (nft_compile_sysctl_header || !IS_ENABLED(CONFIG_SYSCTL))
		return 0;

	err = -ENOMEM;
	unregister_pernet_subsys(&nft_compile_net_ops);
err_pernet:
	destroy_workqueue(nft_userns_pool.queue);
err_userns_queue:
	destroy_workqueue(nft_host_pool.queue);
err_host_queue:
	nft_watch_exit();

	return err;
}

void nft_compile_exit(void)
{
	unregister_net_sysctl_table(nft_compile_sysctl_header);
	unregister_pernet_subsys(&nft_compile_net_ops);
	destroy_workqueue(nft_userns_pool.queue);
	destroy_workqueue(nft_host_pool.queue);
	nft_watch_exit();
}
