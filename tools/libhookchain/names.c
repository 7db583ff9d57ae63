// SPDX-License-Identifier: GPL-2.0
/* The spec's names for the values of its enums. */
#include <strings.h>

#include "internal.h"

static const char *pick(const char *const *names, size_t count, unsigned int value)
{
	return value < count ? names[value] : NULL;
}

static const char *pick_flag(const char *const *names, size_t count, unsigned int flag)
{
	return flag & (flag - 1) ? NULL : pick(names, count, ffs(flag) - 1);
}

const char *hc_point_name(unsigned int point)
{
	static const char *const names[] = { "ingress", "egress", "xmit", "early" };

	return pick(names, MNL_ARRAY_SIZE(names), point);
}

const char *hc_kind_name(unsigned int kind)
{
	static const char *const names[] = { "tcx", "tc", "nft", "bpf", "module" };

	return pick(names, MNL_ARRAY_SIZE(names), kind);
}

const char *hc_verdict_name(unsigned int verdict)
{
	static const char *const names[] = { "cont", "ok", "drop", "taken" };

	return pick(names, MNL_ARRAY_SIZE(names), verdict);
}

const char *hc_reason_name(unsigned int reason)
{
	static const char *const names[] = {
		"ok", "end", "bypass", "disabled", "redirect", "qdisc-bypass", "xsk", "ifb",
		"direct",
	};

	return pick(names, MNL_ARRAY_SIZE(names), reason);
}

const char *hc_destination_name(unsigned int destination)
{
	static const char *const names[] = { "egress", "ingress", "peer" };

	return pick(names, MNL_ARRAY_SIZE(names), destination);
}

const char *hc_outside_name(unsigned int outside)
{
	static const char *const names[] = { "xdp", "netkit", "offload", "netpoll", "switch" };

	return pick_flag(names, MNL_ARRAY_SIZE(names), outside);
}

const char *hc_where_name(unsigned int where)
{
	static const char *const names[] = { NULL, "first", "last", "before", "after" };

	return pick(names, MNL_ARRAY_SIZE(names), where);
}

const char *hc_action_name(unsigned int action)
{
	static const char *const names[] = {
		"attach", "replace", "detach", "place", "unplace", "flush",
	};

	return pick(names, MNL_ARRAY_SIZE(names), action);
}

const char *hc_event_name(unsigned int event)
{
	static const char *const names[] = { "add", "update", "remove" };

	return pick(names, MNL_ARRAY_SIZE(names), event);
}

const char *hc_mode_name(unsigned int mode)
{
	static const char *const names[] = { "loop", "jit", "closed" };

	return pick(names, MNL_ARRAY_SIZE(names), mode);
}

const char *hc_flag_name(unsigned int flag)
{
	static const char *const names[] = {
		"mandatory", "optional", "observer", "protected", "required", "disabled",
		"standing", "bound", "pending", "suspended", "unmatched", "promoted",
	};

	return pick_flag(names, MNL_ARRAY_SIZE(names), flag);
}

const char *hc_scope_name(unsigned int scope)
{
	static const char *const names[] = {
		[HOOKCHAIN_SCOPE_HERE] = "here", [HOOKCHAIN_SCOPE_EGRESS] = "egress",
	};

	return pick(names, MNL_ARRAY_SIZE(names), scope);
}

const char *hc_engine_name(unsigned int engine)
{
	static const char *const names[] = { NULL, "stock", "lookup", "native" };

	return pick(names, MNL_ARRAY_SIZE(names), engine);
}
