// SPDX-License-Identifier: GPL-2.0
/* Gather messages into pipelines: those with the same device and point make one. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

struct node {
	struct hc_pipeline pipeline;
	const struct hc_entry **entries_end;
	const struct hc_placement **placements_end;
	const struct hc_change **changes_end;
};

struct hc_list {
	struct hc_pool pool;
	const struct hc_pipeline *first;
	const struct hc_pipeline **end;
	/* A tsearch() tree of the nodes: a pipeline's messages need not be adjacent. */
	void *index;
	uint32_t changes;
};

struct hc_list *hc_list_new(void)
{
	struct hc_list *list = calloc(1, sizeof(*list));

	if (list)
		list->end = &list->first;
	return list;
}

static void leave_to_pool(void *node)
{
}

void hc_list_free(struct hc_list *list)
{
	if (!list)
		return;
	tdestroy(list->index, leave_to_pool);
	hc_pool_free(&list->pool);
	free(list);
}

const struct hc_pipeline *hc_list_first(const struct hc_list *list)
{
	return list ? list->first : NULL;
}

static int compare(const void *left, const void *right)
{
	const struct hc_pipeline *a = left, *b = right;

	if (a->ifindex != b->ifindex)
		return a->ifindex < b->ifindex ? -1 : 1;
	if (a->point != b->point)
		return a->point < b->point ? -1 : 1;
	return a->ifindex ? 0 : strcmp(a->dev, b->dev);
}

static struct node *add_node(struct hc_list *list, struct node *key)
{
	struct node *node;

	key->pipeline.dev = hc_pool_string(&list->pool, key->pipeline.dev);
	node = hc_pool_copy(&list->pool, key, sizeof(*key));
	if (list->pool.exhausted || !tsearch(node, &list->index, compare))
		return NULL;

	node->entries_end = &node->pipeline.entries;
	node->placements_end = &node->pipeline.placements;
	node->changes_end = &node->pipeline.changes;
	*list->end = &node->pipeline;
	list->end = &node->pipeline.next;
	return node;
}

static struct node *node_of(struct hc_list *list, const struct nlmsghdr *nlh)
{
	struct node key = {
		.pipeline.dev = hc_string(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_DEV)) ?: "",
		.pipeline.ifindex = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_IFINDEX)),
		.pipeline.point = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_POINT)),
		.pipeline.mode = -1,
	};
	struct node **found = tfind(&key, &list->index, compare);

	return found ? *found : add_node(list, &key);
}

static void add_attr(struct hc_list *list, struct node *node, const struct nlattr *attr)
{
	struct hc_pool *pool = &list->pool;
	struct hc_placement *placement;
	struct hc_change *change;
	struct hc_entry *entry;

	switch (mnl_attr_get_type(attr)) {
	case HOOKCHAIN_A_GENERATION:
		node->pipeline.generation = hc_uint(attr);
		break;
	case HOOKCHAIN_A_MODE:
		node->pipeline.mode = hc_uint(attr);
		break;
	case HOOKCHAIN_A_OUTSIDE:
		node->pipeline.outside = hc_uint(attr);
		break;
	case HOOKCHAIN_A_ENTRY:
		entry = hc_decode_entry(pool, attr);
		*node->entries_end = entry;
		if (entry)
			node->entries_end = &entry->next;
		break;
	case HOOKCHAIN_A_PLACEMENT:
		placement = hc_decode_placement(pool, attr);
		*node->placements_end = placement;
		if (placement)
			node->placements_end = &placement->next;
		break;
	case HOOKCHAIN_A_CHANGE:
		change = hc_decode_change(pool, attr);
		*node->changes_end = change;
		if (change) {
			change->index = list->changes++;
			node->changes_end = &change->next;
		}
		break;
	}
}

int hc_list_add(const struct nlmsghdr *nlh, void *data)
{
	struct hc_list *list = data;
	struct node *node = node_of(list, nlh);
	const struct nlattr *attr;

	if (!node)
		return -ENOMEM;
	mnl_attr_for_each(attr, nlh, GENL_HDRLEN)
		add_attr(list, node, attr);
	return list->pool.exhausted ? -ENOMEM : 0;
}
