// SPDX-License-Identifier: GPL-2.0
/* The link type "mock_nic" does two things that no driver in the guest does. It accepts AF_XDP
 * zero copy, though it sends nothing that way. And it receives what it sends, three frames at a
 * time, with napi_gro_frags(), setting bypass flags on the second as a hook ahead of GRO might.
 */

#include <linux/dma-mapping.h>
#include <linux/etherdevice.h>
#include <linux/hookchain.h>
#include <linux/module.h>
#include <net/rtnetlink.h>
#include <net/xdp_sock_drv.h>

#define MOCK_BATCH	3

/* How many zero-copy sockets are bound. */
static unsigned int pools;
module_param(pools, uint, 0444);

/* The flags that an skb had when GRO merged it and kept it for the next frame. */
static unsigned int recycled;
module_param(recycled, uint, 0444);

struct mock_nic {
	struct napi_struct napi;
	struct sk_buff_head sent;
	struct xsk_buff_pool *pool;
};

static void mock_receive(struct napi_struct *napi, const struct sk_buff *frame, bool flagged)
{
	struct sk_buff *skb = napi_get_frags(napi);
	struct page *page = skb ? dev_alloc_page() : NULL;
	u32 kinds;

	if (!page)
		return;

	skb_copy_bits(frame, 0, page_address(page) + NET_IP_ALIGN, frame->len);
	skb_add_rx_frag(skb, 0, page, NET_IP_ALIGN, frame->len, PAGE_SIZE);
	if (flagged)
		hookchain_bypass_set(skb, BIT(HOOKCHAIN_KIND_NFT), HOOKCHAIN_SCOPE_EGRESS);
	kinds = hookchain_bypass_get(skb, HOOKCHAIN_SCOPE_EGRESS);
	if (napi_gro_frags(napi) == GRO_MERGED_FREE && napi->skb == skb)
		recycled = kinds;
}

static int mock_poll(struct napi_struct *napi, int budget)
{
	struct mock_nic *nic = container_of(napi, struct mock_nic, napi);
	struct sk_buff *frame;
	int done;

	for (done = 0; done < budget && (frame = skb_dequeue(&nic->sent)); done++) {
		mock_receive(napi, frame, done == 1);
		consume_skb(frame);
	}
	if (done < budget)
		napi_complete_done(napi, done);

	return done;
}

static netdev_tx_t mock_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct mock_nic *nic = netdev_priv(dev);

	skb_orphan(skb);
	skb_queue_tail(&nic->sent, skb);
	if (skb_queue_len_lockless(&nic->sent) >= MOCK_BATCH)
		napi_schedule(&nic->napi);

	return NETDEV_TX_OK;
}

static int mock_open(struct net_device *dev)
{
	struct mock_nic *nic = netdev_priv(dev);

	netif_napi_add(dev, &nic->napi, mock_poll);
	napi_enable(&nic->napi);

	return 0;
}

static int mock_stop(struct net_device *dev)
{
	struct mock_nic *nic = netdev_priv(dev);

	napi_disable(&nic->napi);
	netif_napi_del(&nic->napi);
	skb_queue_purge(&nic->sent);

	return 0;
}

static int mock_bpf(struct net_device *dev, struct netdev_bpf *bpf)
{
	struct mock_nic *nic = netdev_priv(dev);
	int err;

	if (bpf->command != XDP_SETUP_XSK_POOL)
		return -EOPNOTSUPP;

	if (!bpf->xsk.pool) {
		xsk_pool_dma_unmap(nic->pool, 0);
		pools--;
		return 0;
	}

	nic->pool = bpf->xsk.pool;
	err = dma_coerce_mask_and_coherent(&dev->dev, DMA_BIT_MASK(64)) ?:
	      xsk_pool_dma_map(nic->pool, &dev->dev, 0);
	pools += !err;

	return err;
}

static int mock_wakeup(struct net_device *dev, u32 queue, u32 flags)
{
	return 0;
}

static const struct net_device_ops mock_ops = {
	.ndo_open	= mock_open,
	.ndo_stop	= mock_stop,
	.ndo_start_xmit	= mock_xmit,
	.ndo_bpf	= mock_bpf,
	.ndo_xsk_wakeup	= mock_wakeup,
};

static void mock_setup(struct net_device *dev)
{
	struct mock_nic *nic = netdev_priv(dev);

	ether_setup(dev);
	eth_hw_addr_random(dev);
	skb_queue_head_init(&nic->sent);
	dev->netdev_ops = &mock_ops;
	dev->needs_free_netdev = true;
	dev->flags |= IFF_NOARP;
	dev->priv_flags &= ~IFF_TX_SKB_SHARING;
	dev->features = NETIF_F_GRO_UDP_FWD;
	dev->xdp_features = NETDEV_XDP_ACT_BASIC | NETDEV_XDP_ACT_REDIRECT |
			    NETDEV_XDP_ACT_XSK_ZEROCOPY;
}

static struct rtnl_link_ops mock_link_ops = {
	.kind		= "mock_nic",
	.priv_size	= sizeof(struct mock_nic),
	.setup		= mock_setup,
};

static int __init mock_init(void)
{
	return rtnl_link_register(&mock_link_ops);
}
module_init(mock_init);

static void __exit mock_exit(void)
{
	rtnl_link_unregister(&mock_link_ops);
}
module_exit(mock_exit);

MODULE_DESCRIPTION("A device with zero copy and frag GRO, for hookchain's tests");
MODULE_LICENSE("GPL");
