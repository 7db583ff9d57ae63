// SPDX-License-Identifier: GPL-2.0
/* ESP flows, which only a promoted flowtable has.
 *
 * Conntrack has one entry for all ESP between two hosts. A flow is one SPI in one
 * direction, so an entry can have many, and is never marked as offloaded. The SPI
 * takes the place of the ports.
 */

#include <net/netfilter/nf_conntrack_l4proto.h>
#include <net/netfilter/nf_conntrack_timeout.h>
#include <net/netfilter/nf_tables.h>

#include "nf_flow_table_batch.h"

#define NF_FLOW_ESP_PER_ENTRY	1024

static atomic_t nf_flow_esp_count;

/* Keep the entry for as long as it would stay if conntrack saw the packets. */
void nf_flow_esp_refresh(struct nf_conn *ct)
{
	const unsigned int *timeout = nf_ct_timeout_lookup(ct);

	nf_ct_refresh(ct, timeout ? *timeout : nf_generic_pernet(nf_ct_net(ct))->timeout);
}

static bool nf_flow_is_promoted_below(struct nft_flowtable *flowtable, struct net_device *in)
{
	const struct nft_hook *hook;

	list_for_each_entry_rcu(hook, &flowtable->hook_list, list)
		if (hookchain_early_has(hook->ops.dev, &flowtable->data) &&
		    (hook->ops.dev == in || netdev_has_upper_dev_all_rcu(hook->ops.dev, in)))
			return true;

	return false;
}

/* Other flows each have a conntrack entry to themselves, which limits their number.
 * Senders choose SPIs. Each flow holds a reference to its entry.
 */
static bool nf_flow_esp_has_room(const struct nf_conn *ct)
{
	unsigned int limit = READ_ONCE(nf_conntrack_max);

	return refcount_read(&ct->ct_general.use) < NF_FLOW_ESP_PER_ENTRY &&
	       (!limit || atomic_read(&nf_flow_esp_count) < limit);
}

/* For any flow that is being freed. */
void nf_flow_esp_uncount(const struct flow_offload *flow)
{
	if (nf_ct_protonum(flow->ct) == IPPROTO_ESP)
		atomic_dec(&nf_flow_esp_count);
}

/* Whether a packet of @ct is one to make a flow from. If so, @spi is set. */
bool nf_flow_esp_is_wanted(const struct nft_pktinfo *pkt, struct nft_flowtable *flowtable,
			   const struct nf_conn *ct, struct flow_ports *spi)
{
	/* An ICMP error has the entry of the packet that it quotes. */
	if (!(pkt->flags & NFT_PKTINFO_L4PROTO) || pkt->tprot != IPPROTO_ESP || pkt->fragoff)
		return false;

	return nf_ct_is_confirmed(ct) && !nf_ct_ext_exist(ct, NF_CT_EXT_HELPER) &&
	       !(ct->status & IPS_NAT_CLASH) && nf_flow_esp_has_room(ct) &&
	       !nf_flowtable_hw_offload(&flowtable->data) &&
	       nf_flow_is_promoted_below(flowtable, pkt->state->in) &&
	       !skb_copy_bits(pkt->skb, nft_thoff(pkt), spi, sizeof(*spi));
}
EXPORT_SYMBOL_GPL(nf_flow_esp_is_wanted);

/* NAT takes the new ports from the reverse tuple, so that mirrors the SPI. It must match
 * no packet, since the firewall has not accepted that SPI in the other direction.
 */
static void nf_flow_esp_set_spi(struct flow_offload *flow, enum ip_conntrack_dir dir,
				struct flow_ports spi)
{
	struct flow_offload_tuple *reverse = &flow->tuplehash[!dir].tuple;
	struct flow_offload_tuple *tuple = &flow->tuplehash[dir].tuple;

	tuple->src_port = spi.source;
	tuple->dst_port = spi.dest;
	reverse->src_port = spi.dest;
	reverse->dst_port = spi.source;
	reverse->l4proto = IPPROTO_RAW;
}

/* Takes over the references in @route. If two CPUs add one flow, the idle copy times out. */
bool nf_flow_esp_add(struct nf_flowtable *flow_table, struct nf_conn *ct,
		     enum ip_conntrack_dir dir, struct flow_ports spi, struct nf_flow_route *route)
{
	struct flow_offload *flow = flow_offload_alloc(ct);

	if (!flow) {
		dst_release(route->tuple[dir].dst);
		dst_release(route->tuple[!dir].dst);
		return false;
	}

	atomic_inc(&nf_flow_esp_count);
	flow_offload_route_init(flow, route);
	nf_flow_esp_set_spi(flow, dir, spi);
	if (flow_offload_lookup(flow_table, &flow->tuplehash[dir].tuple) ||
	    flow_offload_add(flow_table, flow)) {
		flow_offload_free(flow);
		return false;
	}

	/* Adding a flow gives its entry a day. */
	nf_flow_esp_refresh(ct);

	return true;
}
EXPORT_SYMBOL_GPL(nf_flow_esp_add);
