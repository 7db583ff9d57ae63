// SPDX-License-Identifier: GPL-2.0
/* Why a line could not be honoured on any device. */

#include "core.h"

#define HOOKCHAIN_FLAGS_STATE \
	(HOOKCHAIN_FLAG_PENDING | HOOKCHAIN_FLAG_SUSPENDED | HOOKCHAIN_FLAG_UNMATCHED | \
	 HOOKCHAIN_FLAG_PROMOTED)

static bool hookchain_name_is_valid(const char *name)
{
	return name && *name && strlen(name) <= HOOKCHAIN_MAX_NAME_LEN;
}

static const char *hookchain_placement_fault(const struct hookchain_line *line)
{
	enum hookchain_kind kind = line->selector.kind;
	u32 flags = line->terms.flags;

	if (flags & HOOKCHAIN_FLAG_OPTIONAL)
		return "optional is for attachments, not placements";
	if (kind == HOOKCHAIN_KIND_NFT && flags & HOOKCHAIN_FLAG_OBSERVER)
		return "nft cannot be an observer: its drop has already freed the packet";
	if (kind == HOOKCHAIN_KIND_NFT && line->terms.has_on_ok)
		return "on-ok has no effect on nft, whose accept is cont";
	if (kind != HOOKCHAIN_KIND_TC && kind != HOOKCHAIN_KIND_BPF &&
	    flags & HOOKCHAIN_FLAG_PROTECTED)
		return "Only tc and bpf entries can be protected";
	if (flags & HOOKCHAIN_FLAG_REQUIRED &&
	    flags & (HOOKCHAIN_FLAG_OBSERVER | HOOKCHAIN_FLAG_DISABLED))
		return "An observer or disabled entry can never satisfy required";

	return NULL;
}

static const char *hookchain_attachment_fault(const struct hookchain_line *line)
{
	u32 flags = line->terms.flags;

	if (!hookchain_name_is_valid(line->selector.glob))
		return "The entry needs a name of 1 to 63 bytes";
	if (flags & HOOKCHAIN_FLAG_REQUIRED)
		return "required is for placements, not attachments";
	if (flags & HOOKCHAIN_FLAG_MANDATORY && flags & HOOKCHAIN_FLAG_OPTIONAL)
		return "mandatory and optional exclude each other";
	if (hookchain_line_is_xdp(line) && line->point != HOOKCHAIN_POINT_XMIT)
		return "The program is not of type sched_cls: XDP programs run only at xmit";
	if (hookchain_line_is_xdp(line) && bpf_prog_is_dev_bound(line->prog->aux))
		return "An XDP program that is bound to a device can run only on its receive side";
	if (hookchain_line_is_xdp(line) && (line->terms.has_on_ok || line->terms.bypass.flags))
		return "on-ok and bypass have no effect on an XDP program, which never says ok";

	return NULL;
}

static const char *hookchain_bypass_fault(const struct hookchain_line *line)
{
	const struct hookchain_bypass *bypass = &line->terms.bypass;

	if (!bypass->flags)
		return NULL;
	if (bypass->mask)
		return line->filter ? "bypass cannot watch the mark on a filter, which sets none" :
				      NULL;
	if (line->selector.kind == HOOKCHAIN_KIND_NFT)
		return "bypass needs a mark on nft, whose accept is cont";
	if (line->terms.flags & HOOKCHAIN_FLAG_OBSERVER)
		return "bypass needs a mark on an observer, whose ok is cont";
	if (line->filter && line->filter->verdict != HOOKCHAIN_VERDICT_OK)
		return "bypass has no effect on a filter that drops";

	return NULL;
}

static const char *hookchain_xmit_fault(const struct hookchain_line *line)
{
	const struct hookchain_terms *terms = &line->terms;

	if (line->point != HOOKCHAIN_POINT_XMIT)
		return NULL;
	if (terms->bypass.flags & HOOKCHAIN_BYPASS_EGRESS)
		return "bypass egress has no effect at xmit, which comes after egress";
	if (!(BIT(line->selector.kind) & HOOKCHAIN_KINDS_NATIVE) ||
	    (terms->bypass.flags && !(terms->bypass.flags & HOOKCHAIN_KINDS_NATIVE)) ||
	    (terms->on_ok && !(terms->on_ok & HOOKCHAIN_KINDS_NATIVE)) ||
	    (hookchain_position_is_relative(&terms->position) &&
	     !(BIT(terms->position.anchor.kind) & HOOKCHAIN_KINDS_NATIVE)))
		return "Only bpf and module entries run at xmit";

	return NULL;
}

static bool hookchain_kind_runs_early(enum hookchain_kind kind)
{
	return BIT(kind) & (HOOKCHAIN_KINDS_NATIVE | BIT(HOOKCHAIN_KIND_NFT));
}

static const char *hookchain_early_fault(const struct hookchain_line *line)
{
	const struct hookchain_position *position = &line->terms.position;

	if (line->point != HOOKCHAIN_POINT_EARLY)
		return NULL;
	if (!hookchain_kind_runs_early(line->selector.kind) ||
	    (hookchain_position_is_relative(position) &&
	     !hookchain_kind_runs_early(position->anchor.kind)))
		return "Only nft, bpf and module entries run at early";
	/* It could redirect packets past what a more privileged namespace puts at ingress. */
	if (line->prog && line->terms.level)
		return "Only the initial user namespace may attach a program at early";

	return NULL;
}

static const char *hookchain_line_fault(const struct hookchain_line *line)
{
	if (!hookchain_name_is_valid(line->terms.owner))
		return "The owner needs a name of 1 to 63 bytes";
	if (line->terms.flags & HOOKCHAIN_FLAGS_STATE)
		return "promoted, pending, suspended and unmatched are states, not options";

	return hookchain_early_fault(line) ?: hookchain_xmit_fault(line) ?:
	       hookchain_bypass_fault(line) ?:
	       line->placement ? hookchain_placement_fault(line) : hookchain_attachment_fault(line);
}

int hookchain_line_check(const struct hookchain_line *line, struct netlink_ext_ack *extack)
{
	const char *fault = hookchain_line_fault(line);

	if (fault)
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);

	return fault ? -EINVAL : 0;
}
