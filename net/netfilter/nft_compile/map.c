// SPDX-License-Identifier: GPL-2.0
/* Build maps. The spans of an unfinished one are on a stack, from its bottom up, so
 * the maps that its values refer to can be built meanwhile.
 */

#include "compile.h"

/* Keys from @start on have @value. The first start is 0, and none is less than the last. */
void nft_map_add(struct nft_compiler *c, u32 bottom, u32 start, u32 value)
{
	if (c->spans.len > bottom && c->spans.at[c->spans.len - 1].start == start)
		c->spans.len--;
	if (c->spans.len == bottom || c->spans.at[c->spans.len - 1].value != value)
		nft_vec_push(c, &c->spans, (struct nft_span){ start, value });
}

static void nft_map_set_directory(struct nft_map *map)
{
	u32 *directory = (u32 *)&map->spans[map->len];
	u32 bucket, span = 0;
	u64 key;

	for (bucket = 0; bucket <= map->buckets; bucket++) {
		key = map->base + ((u64)bucket << map->shift);
		while (span + 1 < map->len && map->spans[span + 1].start <= key)
			span++;
		directory[bucket] = span;
	}
}

/* Returns the map's place among the program's tables. */
u32 nft_map_finish(struct nft_compiler *c, u32 bottom, u32 word)
{
	u32 len = c->spans.len - bottom, table = c->program->tables.len;
	u32 base = 0, width = 0, shift = 0, buckets = 0;
	const struct nft_span *spans;
	struct nft_map *map;

	c->spans.len = bottom;
	if (c->err)
		return 0;

	spans = &c->spans.at[bottom];
	if (len > 1) {
		base = spans[1].start;
		width = spans[len - 1].start - base;
		while (width >> shift >= 2 * len)
			shift++;
		buckets = (width >> shift) + 1;
	}

	map = (void *)nft_vec_add(c, &c->program->tables,
				  struct_size(map, spans, len) / sizeof(u32) + buckets + 1);
	if (!map)
		return 0;

	*map = (struct nft_map){ len, base, word, shift, buckets };
	memcpy(map->spans, spans, flex_array_size(map, spans, len));
	nft_map_set_directory(map);

	return table;
}

/* Step to the next key of @len bytes. Returns false if there is none. */
bool nft_key_increment(u32 *key, unsigned int len)
{
	int word = (len - 1) / sizeof(u32);
	u32 unit = -nft_word_mask(len - word * sizeof(u32));

	for (; word >= 0; word--, unit = 1)
		if (!check_add_overflow(key[word], unit, &key[word]))
			return true;

	return false;
}

struct nft_steps {
	const u32 *at;
	u32 first_word;
	u32 words;
};

static const struct nft_step *nft_step(const struct nft_steps *steps, u32 i)
{
	return (const void *)&steps->at[i * (steps->words + 1)];
}

/* The steps from @i to @end agree in the words before @level. Before them is @value. */
static u32 nft_map_level(struct nft_compiler *c, const struct nft_steps *steps, u32 i, u32 end,
			 u32 level, u32 value)
{
	u32 bottom = c->spans.len, rest = (steps->words - level - 1) * sizeof(u32);
	const struct nft_step *last;
	u32 next, word, deeper;

	nft_map_add(c, bottom, 0, value);
	for (; i < end && !c->err; i = next, value = last->value) {
		word = nft_step(steps, i)->key[level];
		for (next = i + 1; next < end && nft_step(steps, next)->key[level] == word;)
			next++;
		last = nft_step(steps, next - 1);

		if (!rest || !memchr_inv(&last->key[level + 1], 0, rest)) {
			nft_map_add(c, bottom, word, last->value);
			continue;
		}

		deeper = nft_map_level(c, steps, i, next, level + 1, value);
		nft_map_add(c, bottom, word, NFT_MAP_DEEPER | deeper);
		if (word != U32_MAX)
			nft_map_add(c, bottom, word + 1, last->value);
		nft_compile_pause(c);
	}

	return nft_map_finish(c, bottom, steps->first_word + level);
}

/* Make a map from steps in order, for @words words of a key, from @first_word on. */
u32 nft_map_from_steps(struct nft_compiler *c, const u32 *steps, u32 count, u32 first_word,
		       u32 words)
{
	return nft_map_level(c, &(struct nft_steps){ steps, first_word, words }, 0, count, 0, 0);
}
