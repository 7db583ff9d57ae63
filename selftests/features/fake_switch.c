// SPDX-License-Identifier: GPL-2.0
/* A link type that claims to be a switch's port, and to offload any filter or flowtable. */

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/flow_offload.h>
#include <net/rtnetlink.h>

static LIST_HEAD(fake_blocks);

static netdev_tx_t fake_xmit(struct sk_buff *skb, struct net_device *dev)
{
	dev_kfree_skb(skb);

	return NETDEV_TX_OK;
}

static int fake_offload(enum tc_setup_type type, void *data, void *priv)
{
	return 0;
}

static int fake_setup_tc(struct net_device *dev, enum tc_setup_type type, void *data)
{
	if (type != TC_SETUP_BLOCK && type != TC_SETUP_FT)
		return -EOPNOTSUPP;

	return flow_block_cb_setup_simple(data, &fake_blocks, fake_offload, dev, dev, true);
}

static int fake_parent_id(struct net_device *dev, struct netdev_phys_item_id *id)
{
	*id = (struct netdev_phys_item_id){ .id = { 1 }, .id_len = 1 };

	return 0;
}

static const struct net_device_ops fake_ops = {
	.ndo_start_xmit		= fake_xmit,
	.ndo_setup_tc		= fake_setup_tc,
	.ndo_get_port_parent_id	= fake_parent_id,
};

static void fake_setup(struct net_device *dev)
{
	ether_setup(dev);
	eth_hw_addr_random(dev);
	dev->netdev_ops = &fake_ops;
	dev->needs_free_netdev = true;
	dev->features |= NETIF_F_HW_TC;
}

static struct rtnl_link_ops fake_link_ops = { .kind = "fake_switch", .setup = fake_setup };

static int __init fake_init(void)
{
	return rtnl_link_register(&fake_link_ops);
}
module_init(fake_init);

static void __exit fake_exit(void)
{
	rtnl_link_unregister(&fake_link_ops);
}
module_exit(fake_exit);

MODULE_DESCRIPTION("A device that pretends to have offloads, for hookchain's tests");
MODULE_LICENSE("GPL");
