// SPDX-License-Identifier: GPL-2.0
/* tcx entries follow the device's mprog array, in which a program appears once. */

#include <linux/bpf_mprog.h>
#include <linux/rtnetlink.h>

#include "core.h"

static void hookchain_tcx_load(const struct hookchain_entry *entry, struct hookchain_slot *slot)
{
	slot->op = HOOKCHAIN_OP_TCX;
	slot->prog = entry->prog;
}

static const struct bpf_prog *hookchain_tcx_prog(const struct hookchain_entry *entry)
{
	return entry->prog;
}

static void hookchain_tcx_release(struct hookchain_entry *entry)
{
	bpf_prog_put(entry->prog);
}

const struct hookchain_kind_ops hookchain_tcx_ops = {
	.ok_skips	= BIT(HOOKCHAIN_KIND_TCX) | BIT(HOOKCHAIN_KIND_TC),
	.skipped_on	= BIT(HOOKCHAIN_PATH_QDISC_BYPASS) | BIT(HOOKCHAIN_PATH_XSK) |
			  BIT(HOOKCHAIN_PATH_IFB),
	.load		= hookchain_tcx_load,
	.prog		= hookchain_tcx_prog,
	.release	= hookchain_tcx_release,
};

static struct hookchain_entry *hookchain_tcx_find(const struct hookchain_point *point,
						  const struct bpf_prog *prog)
{
	struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		if (entry->kind == HOOKCHAIN_KIND_TCX && entry->prog == prog)
			return entry;

	return NULL;
}

static int hookchain_tcx_stage(struct hookchain_change *change, struct net_device *dev,
			       bool ingress, struct bpf_prog *prog, const struct bpf_prog *next,
			       const struct bpf_prog *replaced)
{
	struct hookchain_point *point;
	struct hookchain_entry *entry;

	point = hookchain_change_point(change, dev, hookchain_point_id(ingress));
	if (!point)
		return -ENOMEM;

	entry = hookchain_entry_create(HOOKCHAIN_KIND_TCX, hookchain_level(dev_net(dev), NULL),
				       hookchain_prog_name(prog), 0);
	if (!entry)
		return -ENOMEM;

	bpf_prog_inc(prog);
	entry->prog = prog;
	if (replaced)
		hookchain_entry_replace(change, point, entry, hookchain_tcx_find(point, replaced));
	else
		hookchain_entry_add(change, point, entry, hookchain_tcx_find(point, next));

	return 0;
}

/* The entry of a replaced program has kept it alive since mprog let go of it. */
static void hookchain_tcx_undo(struct bpf_mprog_entry *mprog, int index, struct bpf_prog *replaced)
{
	struct bpf_mprog_fp *fp;
	struct bpf_mprog_cp *cp;

	if (!replaced) {
		bpf_mprog_entry_shrink(mprog, index);
		bpf_mprog_dec(mprog);
		return;
	}

	bpf_mprog_read(mprog, index, &fp, &cp);
	WRITE_ONCE(fp->prog, replaced);
	if (!cp->link)
		bpf_prog_inc(replaced);
}

/* bpf_mprog_attach() has put @prog in @mprog. On failure that is undone. */
int hookchain_tcx_attach(struct net_device *dev, bool ingress, struct bpf_mprog_entry *mprog,
			 struct bpf_prog *prog, struct bpf_prog *replaced)
{
	DEFINE_HOOKCHAIN_CHANGE(change);
	int index = 0, err;

	ASSERT_RTNL();
	guard(mutex)(&hookchain_mutex);

	while (mprog->fp_items[index].prog != prog)
		index++;

	err = hookchain_tcx_stage(&change, dev, ingress, prog, mprog->fp_items[index + 1].prog,
				  replaced);
	err = hookchain_change_commit(&change, err);
	if (err)
		hookchain_tcx_undo(mprog, index, replaced);

	return err;
}

/* Remove the programs that are not in @mprog, which may be NULL. */
void hookchain_tcx_detach(struct net_device *dev, bool ingress, struct bpf_mprog_entry *mprog)
{
	struct hookchain_entry *entry, *next;
	struct hookchain_point *point;
	DEFINE_HOOKCHAIN_CHANGE(change);

	ASSERT_RTNL();
	guard(mutex)(&hookchain_mutex);

	point = hookchain_point(dev, hookchain_point_id(ingress));
	if (!point)
		return;

	hookchain_for_each_safe(entry, next, &point->entries)
		if (entry->kind == HOOKCHAIN_KIND_TCX &&
		    !(mprog && bpf_mprog_exists(mprog, entry->prog)))
			hookchain_entry_remove(&change, point, entry);

	hookchain_change_commit(&change, 0);
}
