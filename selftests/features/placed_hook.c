// SPDX-License-Identifier: GPL-2.0
/* A module entry that treats every packet alike. By default it drops on eth0's ingress. */

#include <linux/hookchain.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>

static char *devs[2] = { "eth0" };
module_param_array(devs, charp, NULL, 0444);

static unsigned int point;
module_param(point, uint, 0444);

static char *name = "placed";
module_param(name, charp, 0444);

static unsigned int flags;
module_param(flags, uint, 0444);

static char *before_bpf;
module_param(before_bpf, charp, 0444);

static unsigned int verdict = HOOKCHAIN_VERDICT_DROP;
module_param(verdict, uint, 0644);

/* The kinds whose bypass flags it sets, then clears, then finds, all in one scope. */
static unsigned int set, clear, found, scope;
module_param(set, uint, 0644);
module_param(clear, uint, 0644);
module_param(found, uint, 0444);
module_param(scope, uint, 0644);

static enum hookchain_verdict placed_judge(void *priv, struct sk_buff *skb)
{
	if (set)
		hookchain_bypass_set(skb, set, scope);
	if (clear)
		hookchain_bypass_clear(skb, clear, scope);
	if (scope)
		found = hookchain_bypass_get(skb, scope);

	return verdict;
}

static struct hookchain_hook placed_hook = { .owner = "test", .fn = placed_judge };

static int __init placed_register(const char *dev_name)
{
	struct net_device *dev = dev_get_by_name(current->nsproxy->net_ns, dev_name);
	int err;

	if (!dev)
		return -ENODEV;

	err = hookchain_register(dev, &placed_hook);
	dev_put(dev);

	return err;
}

static int __init placed_init(void)
{
	int i, err = 0;

	placed_hook.name = name;
	placed_hook.point = point;
	placed_hook.flags = flags;
	if (before_bpf) {
		placed_hook.where = HOOKCHAIN_WHERE_BEFORE;
		placed_hook.anchor = (struct hookchain_selector){ HOOKCHAIN_KIND_BPF, before_bpf };
	}
	for (i = 0; i < ARRAY_SIZE(devs) && devs[i] && !err; i++)
		err = placed_register(devs[i]);
	if (err)
		hookchain_unregister(&placed_hook);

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
