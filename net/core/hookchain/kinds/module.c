// SPDX-License-Identifier: GPL-2.0
/* The interface for kernel modules. */

#include <linux/export.h>

#include "core.h"

#define HOOKCHAIN_FLAGS_MODULE \
	(HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_OBSERVER | HOOKCHAIN_FLAG_DISABLED)

static bool hookchain_hook_is_valid(const struct hookchain_hook *hook)
{
	return hook->fn && (u32)hook->point < HOOKCHAIN_POINTS &&
	       !(hook->flags & ~HOOKCHAIN_FLAGS_MODULE) &&
	       (u32)hook->where <= HOOKCHAIN_WHERE_AFTER &&
	       (u32)hook->anchor.kind < HOOKCHAIN_KINDS &&
	       strlen(hook->anchor.glob ?: "") <= HOOKCHAIN_MAX_GLOB_LEN;
}

static int hookchain_module_attach(struct net_device *dev, struct hookchain_line *line)
{
	DEFINE_HOOKCHAIN_CHANGE(change);

	guard(mutex)(&hookchain_mutex);

	if (hookchain_dev_by_index(dev_net(dev), dev->ifindex) != dev)
		return -ENODEV;

	change.cause = line;

	return hookchain_change_commit(&change, hookchain_line_apply(&change, dev, line, NULL));
}

/**
 * hookchain_register - add a module entry to a device
 * @dev: the device, to which the caller holds a reference or RTNL
 * @hook: the callback; it stays unchanged until hookchain_unregister() returns
 *
 * One hook may be registered on many devices. An entry goes by itself when its
 * device is unregistered or moves to another namespace. May sleep.
 *
 * Return: 0, -EEXIST if the point has a module entry of that name, -ELOOP if the
 * position makes a cycle, -ENODEV, -E2BIG, -EINVAL or -ENOMEM.
 */
int hookchain_register(struct net_device *dev, const struct hookchain_hook *hook)
{
	const struct hookchain_line model = {
		.point = hook->point,
		.selector = { HOOKCHAIN_KIND_MODULE, hook->name },
		.terms = {
			.flags = hook->flags,
			.position = { hook->where, hook->anchor },
			.owner = hook->owner,
		},
		.binder = hook,
		.hook = hook,
	};
	struct hookchain_line *line;
	int err;

	if (!hookchain_hook_is_valid(hook) || hookchain_line_check(&model, NULL))
		return -EINVAL;

	line = hookchain_line_create(&model);
	if (!line)
		return -ENOMEM;

	err = hookchain_module_attach(dev, line);
	hookchain_line_put(line);

	return err;
}
EXPORT_SYMBOL_GPL(hookchain_register);

/**
 * hookchain_unregister - remove a hook's entries from every device
 * @hook: the callback
 *
 * It cannot fail, and sleeps until the callback is no longer running.
 */
void hookchain_unregister(const struct hookchain_hook *hook)
{
	hookchain_lines_unbind(NULL, hook);
	synchronize_net();
}
EXPORT_SYMBOL_GPL(hookchain_unregister);
