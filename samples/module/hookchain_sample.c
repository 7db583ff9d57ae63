// SPDX-License-Identifier: GPL-2.0
/* An out-of-tree module with an entry that judges IPv4 UDP packets by their port.
 *
 *	make -C KERNEL_BUILD_DIRECTORY M=$PWD
 *	insmod hookchain_sample.ko dev=eth0 drop=69
 *	hookctl -s show dev eth0
 */

#include <linux/hookchain.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>
#include <linux/udp.h>
#include <net/ip.h>

static char *sample_dev = "eth0";
module_param_named(dev, sample_dev, charp, 0444);
MODULE_PARM_DESC(dev, "The device, in the network namespace that loads the module");

static bool sample_egress;
module_param_named(egress, sample_egress, bool, 0444);
MODULE_PARM_DESC(egress, "Run at egress, not at ingress");

static struct sample_ports {
	int ok, drop, take;
} sample_ports = { -1, -1, -1 };
module_param_named(ok, sample_ports.ok, int, 0444);
MODULE_PARM_DESC(ok, "The destination port to accept");
module_param_named(drop, sample_ports.drop, int, 0444);
MODULE_PARM_DESC(drop, "The destination port to drop");
module_param_named(take, sample_ports.take, int, 0444);
MODULE_PARM_DESC(take, "The destination port whose packets the module takes");

/* The network offset is right at both points, wherever the data starts. */
static bool sample_read_udp(const struct sk_buff *skb, struct udphdr *udp)
{
	int offset = skb_network_offset(skb);
	struct iphdr ip;

	if (skb->protocol != htons(ETH_P_IP) || skb_copy_bits(skb, offset, &ip, sizeof(ip)))
		return false;
	if (ip.protocol != IPPROTO_UDP || ip.frag_off & htons(IP_OFFSET))
		return false;

	return !skb_copy_bits(skb, offset + ip.ihl * 4, udp, sizeof(*udp));
}

static enum hookchain_verdict sample_judge(void *priv, struct sk_buff *skb)
{
	const struct sample_ports *ports = priv;
	struct udphdr udp;
	int port;

	if (!sample_read_udp(skb, &udp))
		return HOOKCHAIN_VERDICT_CONT;

	port = ntohs(udp.dest);
	if (port == ports->ok)
		return HOOKCHAIN_VERDICT_OK;
	if (port == ports->drop)
		return HOOKCHAIN_VERDICT_DROP;
	if (port != ports->take)
		return HOOKCHAIN_VERDICT_CONT;

	/* A packet that we take is ours to queue, send or free. */
	consume_skb(skb);

	return HOOKCHAIN_VERDICT_TAKEN;
}

static struct hookchain_hook sample_hook = {
	.name	= "ports",
	.owner	= "sample",
	.fn	= sample_judge,
	.priv	= &sample_ports,
};

static int __init sample_init(void)
{
	struct net_device *dev = dev_get_by_name(current->nsproxy->net_ns, sample_dev);
	int err;

	if (!dev)
		return -ENODEV;

	sample_hook.point = sample_egress ? HOOKCHAIN_POINT_EGRESS : HOOKCHAIN_POINT_INGRESS;
	err = hookchain_register(dev, &sample_hook);

	/* The entry goes with the device, so there is no reference to keep. */
	dev_put(dev);

	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
	hookchain_unregister(&sample_hook);
}
module_exit(sample_exit);

MODULE_DESCRIPTION("A sample hookchain entry");
MODULE_LICENSE("GPL");
