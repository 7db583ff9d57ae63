// SPDX-License-Identifier: GPL-2.0
#include <net/xdp.h>
u32 hookchain_xdp_tx(const struct xdp_buff *xdp)
{
	return XDP_TX;
}
