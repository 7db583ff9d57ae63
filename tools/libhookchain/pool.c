// SPDX-License-Identifier: GPL-2.0
/* A pool remembers that an allocation failed, so that its user checks once. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

struct hc_block {
	struct hc_block *next;
	max_align_t data[];
};

void *hc_pool_copy(struct hc_pool *pool, const void *data, size_t size)
{
	struct hc_block *block = malloc(sizeof(*block) + size);

	if (!block) {
		pool->exhausted = true;
		return NULL;
	}
	block->next = pool->blocks;
	pool->blocks = block;
	return memcpy(block->data, data, size);
}

const char *hc_pool_string(struct hc_pool *pool, const char *string)
{
	return string ? hc_pool_copy(pool, string, strlen(string) + 1) : NULL;
}

void hc_pool_free(struct hc_pool *pool)
{
	while (pool->blocks) {
		struct hc_block *block = pool->blocks;

		pool->blocks = block->next;
		free(block);
	}
}
