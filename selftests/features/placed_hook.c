// SPDX-License-Identifier: GPL-2.0
/* A module entry on eth0's ingress that drops every packet. The parameters are its terms. */

#include <linux/hookchain.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>

static char *name = "placed";
module_param(name, charp, 0444);

static unsigned int flags;
module_param(flags, uint, 0444);

static char *before_bpf;
module_param(before_bpf, charp, 0444);

static enum hookchain_verdict placed_judge(void *priv, struct sk_buff *skb)
{
	return HOOKCHAIN_VERDICT_DROP;
}

static struct hookchain_hook placed_hook = { .owner = "test", .fn = placed_judge };

static int __init placed_init(void)
{
	struct net_device *dev = dev_get_by_name(current->nsproxy->net_ns, "eth0");
	int err;

	if (!dev)
		return -ENODEV;

	placed_hook.name = name;
	placed_hook.flags = flags;
	if (before_bpf) {
		placed_hook.where = HOOKCHAIN_WHERE_BEFORE;
		placed_hook.anchor = (struct hookchain_selector){ HOOKCHAIN_KIND_BPF, before_bpf };
	}
	err = hookchain_register(dev, &placed_hook);
	dev_put(dev);

	return err;
}
module_init(placed_init);

static void __exit placed_exit(void)
{
	hookchain_unregister(&placed_hook);
}
module_exit(placed_exit);

MODULE_DESCRIPTION("A module entry with terms, for hookchain's tests");
MODULE_LICENSE("GPL");
