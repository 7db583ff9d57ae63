// SPDX-License-Identifier: GPL-2.0
/* The lifetime of entries. */

#include <linux/btf.h>
#include <linux/slab.h>

#include "core.h"

static u64 hookchain_last_id;

/* @size is the room for the name, if it may grow. */
struct hookchain_entry *hookchain_entry_create(enum hookchain_kind kind, int level,
					       const char *name, size_t size)
{
	struct hookchain_entry *entry;

	lockdep_assert_held(&hookchain_mutex);

	size = size ?: strlen(name) + 1;
	entry = kzalloc(struct_size(entry, name, size), GFP_KERNEL_ACCOUNT);
	if (!entry)
		return NULL;

	entry->tally = kzalloc(sizeof(*entry->tally), GFP_KERNEL_ACCOUNT);
	if (!entry->tally) {
		kfree(entry);
		return NULL;
	}

	entry->tally->refs = 1;
	entry->tally->id = ++hookchain_last_id;
	entry->refs = 1;
	entry->kind = kind;
	entry->level = level;
	strscpy(entry->name, name, size);

	return entry;
}

static void hookchain_tally_put(struct hookchain_tally *tally)
{
	if (!--tally->refs)
		kfree(tally);
}

/* Give a new entry the id and counters of @old. */
void hookchain_entry_inherit(struct hookchain_entry *entry, const struct hookchain_entry *old)
{
	if (entry->tally->id == hookchain_last_id)
		hookchain_last_id--;

	hookchain_tally_put(entry->tally);
	entry->tally = old->tally;
	entry->tally->refs++;
}

void hookchain_entry_put(struct hookchain_entry *entry)
{
	lockdep_assert_held(&hookchain_mutex);

	if (--entry->refs)
		return;

	hookchain_tally_put(entry->tally);
	kfree(entry);
}

/* Take an entry off its point for good, once no new packet can reach it. */
void hookchain_entry_release(struct hookchain_entry *entry)
{
	const struct hookchain_kind_ops *ops = hookchain_kinds[entry->kind];

	list_del(&entry->link.node);
	entry->link.removed = true;
	if (ops->release)
		ops->release(entry);
	hookchain_entry_put(entry);
}

/* The name to show, which may be put in @label. */
const char *hookchain_entry_name(const struct hookchain_entry *entry,
				 char label[HOOKCHAIN_LABEL_SIZE])
{
	const struct hookchain_kind_ops *ops = hookchain_kinds[entry->kind];

	return ops->label && ops->label(entry, label, HOOKCHAIN_LABEL_SIZE) ? label : entry->name;
}

/* A program's own name is cut to 15 bytes, and its function's is not. */
const char *hookchain_prog_name(const struct bpf_prog *prog)
{
	const struct bpf_prog_aux *aux = prog->aux;
	const struct btf_type *type;
	const char *full;

	if (!IS_ENABLED(CONFIG_BPF_SYSCALL) || !aux->func_info_cnt ||
	    strlen(aux->name) < sizeof(aux->name) - 1)
		return aux->name;

	type = btf_type_by_id(aux->btf, aux->func_info[0].type_id);
	full = btf_name_by_offset(aux->btf, type->name_off);

	return strstarts(full, aux->name) && strlen(full) <= HOOKCHAIN_MAX_NAME_LEN ?
	       full : aux->name;
}
