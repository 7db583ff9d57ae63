// SPDX-License-Identifier: GPL-2.0
/* A netfilter hook on eth0 that knows nothing of hookchain. The mark picks its verdict. */

#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/netfilter_arp.h>
#include <linux/nsproxy.h>

static bool egress;
module_param(egress, bool, 0444);

/* The hook that arptables has and nft lacks, instead. */
static bool arp_forward;
module_param(arp_forward, bool, 0444);

static unsigned int plain_judge(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	switch (skb->mark) {
	case 1:
		return NF_DROP;
	case 2:
		consume_skb(skb);
		return NF_STOLEN;
	case 3:
		/* Its errno is what callers of nf_hook_slow() take for a pass. */
		/* NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): the macro negates the errno. */
		return NF_DROP_ERR(1);
	default:
		return NF_ACCEPT;
	}
}

static struct nf_hook_ops plain_ops = { .hook = plain_judge, .pf = NFPROTO_NETDEV };

static int __init plain_init(void)
{
	int err;

	plain_ops.hooknum = egress ? NF_NETDEV_EGRESS : NF_NETDEV_INGRESS;
	if (arp_forward) {
		plain_ops.pf = NFPROTO_ARP;
		plain_ops.hooknum = NF_ARP_FORWARD;
	}
	plain_ops.dev = dev_get_by_name(current->nsproxy->net_ns, "eth0");
	if (!plain_ops.dev)
		return -ENODEV;

	err = nf_register_net_hook(dev_net(plain_ops.dev), &plain_ops);
	if (err)
		dev_put(plain_ops.dev);

	return err;
}
module_init(plain_init);

static void __exit plain_exit(void)
{
	nf_unregister_net_hook(dev_net(plain_ops.dev), &plain_ops);
	synchronize_net();
	dev_put(plain_ops.dev);
}
module_exit(plain_exit);

MODULE_DESCRIPTION("A plain netfilter hook, for hookchain's tests");
MODULE_LICENSE("GPL");
