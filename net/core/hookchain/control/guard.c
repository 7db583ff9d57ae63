// SPDX-License-Identifier: GPL-2.0
/* A line guards a device if every frame that leaves has to meet it. Two kinds of
 * frames do not pass through the core by themselves: those of XDP_TX, which xdp.c
 * diverts, and those of AF_XDP's zero-copy mode, which a guarded device refuses.
 */

#include <linux/glob.h>
#include <net/xdp_sock.h>
#include <net/xsk_buff_pool.h>

#include "core.h"

static bool hookchain_line_guards(const struct hookchain_line *line, const void *unused)
{
	if (line->point == HOOKCHAIN_POINT_EGRESS)
		return line->terms.flags & (HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_REQUIRED);

	return line->point == HOOKCHAIN_POINT_XMIT;
}

static bool hookchain_dev_is_guarded(const struct net_device *dev)
{
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		if (hookchain_line_find(hookchain_point(dev, id), hookchain_line_guards, NULL))
			return true;

	return dev->hookchain_unbound & (BIT(HOOKCHAIN_POINT_EGRESS) | BIT(HOOKCHAIN_POINT_XMIT));
}

/* How often we hold the key that has bpf_prog_run_xdp() look at XDP_TX. Bonding owns it. */
static atomic_t hookchain_guards_count;

static void hookchain_guard_get(void)
{
	static_branch_inc(&bpf_master_redirect_enabled_key);
	atomic_inc(&hookchain_guards_count);
}

static void hookchain_guard_put(void)
{
	atomic_dec(&hookchain_guards_count);
	static_branch_dec(&bpf_master_redirect_enabled_key);
}

bool hookchain_alone_watches_xdp_tx(void)
{
	return static_key_count(&bpf_master_redirect_enabled_key.key) <=
	       atomic_read(&hookchain_guards_count);
}

/* Follow a change to a device. The key costs every XDP program, so few devices hold it. */
void hookchain_guard_update(const struct net_device *dev)
{
	struct hookchain_dev *state = dev->hookchain;

	if (!state || !state->had_xdp || state->diverts_xdp_tx == hookchain_dev_is_guarded(dev))
		return;

	state->diverts_xdp_tx = !state->diverts_xdp_tx;
	if (state->diverts_xdp_tx)
		hookchain_guard_get();
	else
		hookchain_guard_put();
}

/* @dev is about to get or lose an XDP program. */
int hookchain_xdp_setup(struct net_device *dev, const struct netdev_bpf *bpf)
{
	if (bpf->command != XDP_SETUP_PROG || !bpf->prog)
		return 0;

	guard(mutex)(&hookchain_mutex);
	if (!hookchain_dev_get(dev))
		return -ENOMEM;

	dev->hookchain->had_xdp = true;
	hookchain_guard_update(dev);

	return 0;
}

int hookchain_guard_check(const struct hookchain_point *point, const struct hookchain_line *line,
			  struct netlink_ext_ack *extack)
{
	if (!point->dev->hookchain->zerocopy || !hookchain_line_guards(line, NULL))
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "An AF_XDP zero-copy socket on %s would send unseen",
			   point->dev->name);

	return -EBUSY;
}

/* Closing the point, as for any standing line that cannot be applied, would not stop the socket. */
bool hookchain_guard_forbids_name(const struct net_device *dev, const char *name)
{
	const struct hookchain_line *line;

	if (!dev->hookchain || !dev->hookchain->zerocopy)
		return false;

	hookchain_for_each(line, &hookchain_net(dev_net(dev))->standing) {
		if (hookchain_line_guards(line, NULL) && glob_match(line->dev, name)) {
			netdev_warn(dev, "hookchain guards the name %s, and an AF_XDP zero-copy socket is bound\n",
				    name);
			return true;
		}
	}

	return false;
}

#ifdef CONFIG_XDP_SOCKETS

/* An AF_XDP socket is about to bind to @dev in zero-copy mode. */
int hookchain_zerocopy_claim(struct net_device *dev)
{
	guard(mutex)(&hookchain_mutex);

	if (hookchain_dev_is_guarded(dev) || __hookchain_guards(dev))
		return -EOPNOTSUPP;
	if (!hookchain_dev_get(dev))
		return -ENOMEM;

	dev->hookchain->zerocopy = true;

	return 0;
}

/* One has failed to, or any has gone. */
void hookchain_zerocopy_recount(struct net_device *dev)
{
	const struct xsk_buff_pool *pool;

	ASSERT_RTNL();

	if (!READ_ONCE(dev->hookchain))
		return;

	hlist_for_each_entry(pool, &dev->xsk_pools, dev_node)
		if (pool->umem->zc)
			return;

	guard(mutex)(&hookchain_mutex);
	dev->hookchain->zerocopy = false;
}

#endif /* CONFIG_XDP_SOCKETS */
