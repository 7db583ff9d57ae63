/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _NFT_COMPILE_SETS_H
#define _NFT_COMPILE_SETS_H

#include "compile.h"

/**
 * struct nft_survey - what a walk over a set found
 * @iter: the walk
 * @set: the set
 * @words: of each key; 0 if the keys are not wanted
 * @boxes: each element has a range for each field, so its last key follows its first
 * @has_effects: finding some element evaluates expressions
 * @deadline: when to give up copying
 * @count: of the elements
 * @room: for how many
 * @keys: theirs
 * @verdicts: the distinct ones, in order; NULL unless it is a verdict map
 * @nr_verdicts: how many
 * @steps: a stack, for the maps being made
 */
struct nft_survey {
	struct nft_set_iter iter;
	struct nft_set *set;
	u32 words;
	bool boxes;
	bool has_effects;
	unsigned long deadline;
	u32 count, room;
	DECLARE_NFT_VEC(u32, keys);
	struct nft_verdict *verdicts;
	u32 nr_verdicts;
	DECLARE_NFT_VEC(u32, steps);
};

static inline int nft_key_compare(const u32 *a, const u32 *b, u32 words)
{
	u32 i;

	for (i = 0; i < words; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;

	return 0;
}

/* sets.c */
int nft_survey_ask(struct nft_compiler *c, struct nft_survey *survey, const u32 *key);
void nft_survey_add_step(struct nft_compiler *c, struct nft_survey *survey, const u32 *key,
			 u32 words, u32 value);

/* boxes.c */
bool nft_boxes_copy(struct nft_compiler *c, struct nft_survey *survey, u32 *map);

#endif /* _NFT_COMPILE_SETS_H */
