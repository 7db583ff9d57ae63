// SPDX-License-Identifier: GPL-2.0
/* Memory that lasts until the command ends. */
#include <stdarg.h>
#include <stdlib.h>

#include "hookctl.h"

static struct block {
	struct block *next;
	max_align_t data[];
} *blocks;

static void *memos;

/* It is zeroed. */
void *scratch(size_t size)
{
	struct block *block = allocated(calloc(1, sizeof(*block) + size));

	block->next = blocks;
	blocks = block;
	return block->data;
}

char *phrase(const char *fmt, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, fmt);
	size = vsnprintf(NULL, 0, fmt, args) + 1;
	va_end(args);

	text = scratch(size);
	va_start(args, fmt);
	vsnprintf(text, size, fmt, args);
	va_end(args);
	return text;
}

/* Like cache_slot(), for what may have changed by the next command. */
void **memo_slot(char *key)
{
	return map_slot(&memos, key);
}

void scratch_free(void)
{
	map_free(&memos);
	while (blocks) {
		struct block *block = blocks;

		blocks = block->next;
		free(block);
	}
}
