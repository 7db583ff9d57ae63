// SPDX-License-Identifier: GPL-2.0
/* Copy a set whose elements are boxes, with a range for each field. The first field is
 * cut wherever a box begins or ends, and each slice has a map of the next field for the
 * boxes that cross it. Boxes that overlap much in one field multiply, so there is a budget.
 */

#include <linux/sort.h>

#include "sets.h"

/* The slices that a box may cross, on average, for each field. */
#define NFT_BOX_BUDGET		16

struct nft_slicer {
	struct nft_compiler *c;
	struct nft_survey *survey;
	DECLARE_NFT_VEC(u32, boxes);		/* a stack of lists */
	u32 key[NFT_KEY_WORDS];		/* the least in the slices in hand */
	long budget;
	size_t reserve;			/* memory to leave for the rules */
};

struct nft_field {
	const struct nft_survey *survey;
	u32 index;
	u32 word;
	u32 words;
};

static u32 *nft_box_low(const struct nft_field *field, u32 box)
{
	return &field->survey->keys.at[2 * box * field->survey->words + field->word];
}

static u32 *nft_box_high(const struct nft_field *field, u32 box)
{
	return nft_box_low(field, box) + field->survey->words;
}

static u32 nft_field_len(const struct nft_field *field)
{
	return field->survey->set->field_len[field->index];
}

static struct nft_field nft_field(const struct nft_survey *survey, u32 index, u32 word)
{
	return (struct nft_field){
		survey, index, word, DIV_ROUND_UP(survey->set->field_len[index], sizeof(u32))
	};
}

static int nft_box_compare(const void *left, const void *right, const void *priv)
{
	const struct nft_field *field = priv;

	cond_resched();

	return nft_key_compare(nft_box_low(field, *(const u32 *)left),
			       nft_box_low(field, *(const u32 *)right), field->words);
}

/* The set ignores the padding of a field. */
static void nft_field_unpad(struct nft_slicer *s, const struct nft_field *field, u32 first, u32 end)
{
	u32 last = field->words - 1;
	u32 mask = nft_word_mask(nft_field_len(field) - last * sizeof(u32));

	for (; first < end; first++) {
		nft_box_low(field, s->boxes.at[first])[last] &= mask;
		nft_box_high(field, s->boxes.at[first])[last] &= mask;
	}
}

/* Move the key to where the slice ends: just after one of the boxes from @crossing up,
 * which that removes, or at @entering. Returns false at the end of the field.
 */
static bool nft_slice_advance(struct nft_slicer *s, const struct nft_field *field, u32 crossing,
			      const u32 *entering)
{
	u32 *key = &s->key[field->word], size = field->words * sizeof(u32), i, kept = crossing;
	const u32 *leaving = NULL, *high;

	for (i = crossing; i < s->boxes.len; i++) {
		high = nft_box_high(field, s->boxes.at[i]);
		if (!leaving || nft_key_compare(high, leaving, field->words) < 0)
			leaving = high;
	}

	if (entering && (!leaving || nft_key_compare(entering, leaving, field->words) <= 0))
		return memcpy(key, entering, size);
	if (!leaving)
		return false;

	for (i = crossing; i < s->boxes.len; i++)
		if (nft_key_compare(nft_box_high(field, s->boxes.at[i]), leaving, field->words))
			s->boxes.at[kept++] = s->boxes.at[i];
	s->boxes.len = kept;

	return nft_key_increment(memcpy(key, leaving, size), nft_field_len(field));
}

static s64 nft_slice_field(struct nft_slicer *s, struct nft_field field, u32 first);

/* The value of the slice that the boxes from @crossing up cross, or an error. */
static s64 nft_slice_value(struct nft_slicer *s, const struct nft_field *field, u32 crossing)
{
	u32 count = s->boxes.len - crossing, next = field->index + 1;
	s64 map;

	s->budget -= count;
	if (s->c->err || s->budget < 0 || s->c->left < s->reserve)
		return -E2BIG;
	if (!count || next == s->survey->set->field_count)
		return nft_survey_ask(s->c, s->survey, s->key);

	map = nft_slice_field(s, nft_field(s->survey, next, field->word + field->words), crossing);

	return map < 0 ? map : NFT_MAP_DEEPER | map;
}

/* Returns the map of @field for the boxes from @first up, which it reorders, or an error. */
static s64 nft_slice_field(struct nft_slicer *s, struct nft_field field, u32 first)
{
	u32 end = s->boxes.len, bottom = s->survey->steps.len, *key = &s->key[field.word];
	struct nft_survey *survey = s->survey;
	const u32 *entering;
	s64 value;

	nft_field_unpad(s, &field, first, end);
	sort_r(&s->boxes.at[first], end - first, sizeof(u32), nft_box_compare, NULL, &field);
	memset(key, 0, field.words * sizeof(u32));

	do {
		for (entering = NULL; first < end; first++, entering = NULL) {
			entering = nft_box_low(&field, s->boxes.at[first]);
			if (nft_key_compare(entering, key, field.words) > 0)
				break;
			nft_vec_push(s->c, &s->boxes, s->boxes.at[first]);
		}

		value = nft_slice_value(s, &field, end);
		if (value < 0)
			return value;
		nft_survey_add_step(s->c, survey, key, field.words, value);
	} while (nft_slice_advance(s, &field, end, entering));

	value = nft_map_from_steps(s->c, &survey->steps.at[bottom],
				   (survey->steps.len - bottom) / (field.words + 1), field.word,
				   field.words);
	survey->steps.len = bottom;
	s->boxes.len = end;

	return value;
}

bool nft_boxes_copy(struct nft_compiler *c, struct nft_survey *survey, u32 *map)
{
	struct nft_slicer s = {
		.c = c,
		.survey = survey,
		.budget = (long)survey->count * survey->set->field_count * NFT_BOX_BUDGET,
		.reserve = c->left / 4 * 3,
	};
	u32 box, tables = c->program->tables.len;
	s64 result;

	for (box = 0; box < survey->count; box++)
		nft_vec_push(c, &s.boxes, box);
	result = nft_slice_field(&s, nft_field(survey, 0, 0), 0);
	nft_vec_free(c, &s.boxes);

	if (result < 0)
		c->program->tables.len = tables;
	*map = result;

	return result >= 0;
}
