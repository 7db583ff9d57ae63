/* SPDX-License-Identifier: GPL-2.0 */
/* A bridge's nf_call_* options, which are counted for each namespace. */
#ifndef _BR_NF_CALL_H
#define _BR_NF_CALL_H

#include <net/hookchain_brnf.h>

#include "br_private.h"

/* Under RTNL. Turning an option off cannot fail. */
static inline int br_nf_call_toggle(struct net_bridge *br, int pf, bool on)
{
	enum net_bridge_opts opt = pf == NFPROTO_IPV4 ? BROPT_NF_CALL_IPTABLES :
				   pf == NFPROTO_IPV6 ? BROPT_NF_CALL_IP6TABLES :
							BROPT_NF_CALL_ARPTABLES;
	int err = 0;

	if (on == !!br_opt_get(br, opt))
		return 0;

	if (on)
		err = hookchain_brnf_flag_get(dev_net(br->dev), pf);
	else
		hookchain_brnf_flag_put(dev_net(br->dev), pf);
	if (!err)
		br_opt_toggle(br, opt, on);

	return err;
}

static inline void br_nf_call_uninit(struct net_bridge *br)
{
	hookchain_brnf_bridge_put(dev_net(br->dev));
	br_nf_call_toggle(br, NFPROTO_IPV4, false);
	br_nf_call_toggle(br, NFPROTO_IPV6, false);
	br_nf_call_toggle(br, NFPROTO_ARP, false);
}

#endif /* _BR_NF_CALL_H */
