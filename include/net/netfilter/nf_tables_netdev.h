/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _NF_TABLES_NETDEV_H_
#define _NF_TABLES_NETDEV_H_

#include <net/netfilter/nf_tables_ipv4.h>
#include <net/netfilter/nf_tables_ipv6.h>

static inline void nft_set_pktinfo_netdev(struct nft_pktinfo *pkt)
{
	switch (pkt->skb->protocol) {
	case htons(ETH_P_IP):
		nft_set_pktinfo_ipv4_validate(pkt);
		break;
	case htons(ETH_P_IPV6):
		nft_set_pktinfo_ipv6_validate(pkt);
		break;
	default:
		nft_set_pktinfo_unspec(pkt);
		break;
	}
}

#endif
