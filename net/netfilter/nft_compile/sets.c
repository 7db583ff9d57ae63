// SPDX-License-Identifier: GPL-2.0
/* Copy sets into maps. A set's answer can change only at an element's key or just
 * after it, so asking the set itself at those keys gives all of its answers, whatever
 * its type and however it holds intervals.
 */

#include <linux/bsearch.h>
#include <linux/sort.h>

#include "compile.h"

/* No copy takes more than this for each word of each element. */
#define NFT_MIRROR_WORD_COST	128

struct nft_survey {
	struct nft_set_iter iter;
	u32 words;		/* of each key; 0 if the keys are not wanted */
	u32 count, room;
	NFT_VEC(u32) keys;
	struct nft_verdict *verdicts;
	u32 nr_verdicts;
	NFT_VEC(u32) steps;
};

static bool nft_set_has_verdicts(const struct nft_set *set)
{
	return set->flags & NFT_SET_MAP && set->dtype == NFT_DATA_VERDICT;
}

static bool nft_set_changes_by_itself(struct net *net, const struct nft_set *set)
{
	const struct nft_set_binding *binding;

	if (set->flags & (NFT_SET_TIMEOUT | NFT_SET_EVAL))
		return true;
	if (!set->ops->update || set->flags & NFT_SET_CONSTANT)
		return false;

	list_for_each_entry(binding, &set->bindings, list)
		if (binding->flags & NFT_SET_EVAL)
			return true;

	/* Packets may still be in a deleted rule that updates it. */
	nf_tables_trans_destroy_flush_work(net);

	return false;
}

static bool nft_set_can_be_copied(struct nft_compiler *c, const struct nft_set *set, u32 words)
{
	/* An element with a range in each of several fields is not one range of keys. */
	if (set->num_exprs || (set->flags & NFT_SET_INTERVAL && set->field_count > 1))
		return false;

	return atomic_read(&set->nelems) <= c->left / 2 / NFT_MIRROR_WORD_COST / words &&
	       !nft_set_changes_by_itself(c->net, set);
}

static struct nft_verdict nft_ext_verdict(const struct nft_set_ext *ext)
{
	const struct nft_verdict *verdict = &nft_set_ext_data(ext)->verdict;

	return (struct nft_verdict){
		.code = verdict->code,
		.chain = nft_verdict_calls(verdict) ? verdict->chain : NULL,
	};
}

static void nft_survey_verdict(struct nft_survey *survey, const struct nft_set_ext *ext)
{
	if (survey->verdicts && nft_set_ext_exists(ext, NFT_SET_EXT_DATA))
		survey->verdicts[survey->nr_verdicts++] = nft_ext_verdict(ext);
}

/* This may not sleep. */
static int nft_survey_element(const struct nft_ctx *ctx, struct nft_set *set,
			      const struct nft_set_iter *iter, struct nft_elem_priv *element)
{
	struct nft_survey *survey = container_of(iter, struct nft_survey, iter);
	const struct nft_set_ext *ext = nft_set_elem_ext(set, element);
	u32 *key;

	if (survey->count == survey->room)
		return -ENOSPC;

	nft_survey_verdict(survey, ext);
	if (survey->words) {
		key = &survey->keys.at[survey->count * survey->words];
		memcpy(key, nft_set_ext_key(ext), set->klen);
		be32_to_cpu_array(key, (__be32 *)key, survey->words);
	}
	survey->count++;

	return 0;
}

static int nft_survey_walk(struct nft_compiler *c, struct nft_set *set, struct nft_survey *survey)
{
	const struct nft_ctx ctx = { .net = c->net, .table = set->table };

	survey->iter = (struct nft_set_iter){
		.genmask = nft_genmask_cur(c->net),
		.type = NFT_ITER_READ,
		.fn = nft_survey_element,
	};
	survey->count = 0;
	survey->nr_verdicts = 0;
	survey->keys.len = 0;
	nft_vec_add(c, &survey->keys, size_mul(survey->room, survey->words));
	if (nft_set_has_verdicts(set))
		survey->verdicts = nft_vec_add(c, &c->verdicts, size_add(survey->room, 1));
	if (c->err)
		return c->err;

	guard(rcu)();
	nft_survey_verdict(survey, nft_set_catchall_lookup(c->net, set));
	set->ops->walk(&ctx, set, &survey->iter);

	return survey->iter.err;
}

/* By handle, so that the same rules always give the same program. */
static int nft_verdict_compare(const void *left, const void *right)
{
	const struct nft_verdict *a = left, *b = right;

	if (a->code != b->code)
		return a->code < b->code ? -1 : 1;
	if (a->chain == b->chain)
		return 0;

	return a->chain->handle < b->chain->handle ? -1 : 1;
}

static void nft_survey_sort_verdicts(struct nft_survey *survey)
{
	struct nft_verdict *verdicts = survey->verdicts;
	u32 i, distinct = 0;

	sort(verdicts, survey->nr_verdicts, sizeof(*verdicts), nft_verdict_compare, NULL);
	for (i = 0; i < survey->nr_verdicts; i++)
		if (!distinct || nft_verdict_compare(&verdicts[distinct - 1], &verdicts[i]))
			verdicts[distinct++] = verdicts[i];
	survey->nr_verdicts = distinct;
}

static void nft_survey(struct nft_compiler *c, struct nft_set *set, struct nft_survey *survey)
{
	u32 bottom = c->verdicts.len;
	int err;

	/* A hash table that is being resized shows some elements twice. */
	survey->room = atomic_read(&set->nelems) + 1;
	while ((err = nft_survey_walk(c, set, survey)) == -ENOSPC) {
		c->verdicts.len = bottom;
		survey->room *= 2;
	}
	c->err = err;
	if (err)
		return;

	nft_survey_sort_verdicts(survey);
	c->verdicts.len = bottom + survey->nr_verdicts;
}

static int nft_key_compare(const void *left, const void *right, const void *words)
{
	const u32 *a = left, *b = right;
	u32 i;

	for (i = 0; i < *(const u32 *)words; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;

	return 0;
}

static int nft_key_compare_gently(const void *left, const void *right, const void *words)
{
	cond_resched();

	return nft_key_compare(left, right, words);
}

/* Returns the value of @key in the map, or an error if finding it has an effect. */
static int nft_set_ask(struct net *net, const struct nft_set *set,
		       const struct nft_survey *survey, const u32 *key)
{
	const struct nft_verdict *place;
	const struct nft_set_ext *ext;
	struct nft_verdict verdict;
	__be32 regs[NFT_KEY_WORDS];

	cpu_to_be32_array(regs, key, survey->words);

	guard(rcu)();
	ext = nft_set_do_lookup(net, set, (u32 *)regs) ?: nft_set_catchall_lookup(net, set);
	if (nft_set_ext_exists(ext, NFT_SET_EXT_EXPRESSIONS))
		return -EOPNOTSUPP;
	if (!ext || !survey->verdicts)
		return !!ext;
	if (!nft_set_ext_exists(ext, NFT_SET_EXT_DATA))
		return -EINVAL;

	verdict = nft_ext_verdict(ext);
	place = bsearch(&verdict, survey->verdicts, survey->nr_verdicts, sizeof(verdict),
			nft_verdict_compare);

	return place ? place - survey->verdicts + 1 : -ENOENT;
}

static bool nft_survey_step(struct nft_compiler *c, const struct nft_set *set,
			    struct nft_survey *survey, const u32 *key)
{
	int value = nft_set_ask(c->net, set, survey, key);
	u32 size = survey->words + 1;
	struct nft_step *step;

	if (value < 0)
		return false;
	if (survey->steps.len && survey->steps.at[survey->steps.len - size] == value)
		return true;

	step = (void *)nft_vec_add(c, &survey->steps, size);
	if (!step)
		return false;

	step->value = value;
	memcpy(step->key, key, flex_array_size(step, key, survey->words));

	return true;
}

static bool nft_survey_steps(struct nft_compiler *c, const struct nft_set *set,
			     struct nft_survey *survey)
{
	u32 i, words = survey->words, next[NFT_KEY_WORDS] = {};
	const u32 *key = survey->keys.at;

	sort_r(survey->keys.at, survey->count, words * sizeof(u32), nft_key_compare_gently, NULL,
	       &words);
	if (!nft_survey_step(c, set, survey, next))
		return false;

	for (i = 0; i < survey->count; i++, key += words) {
		if (i && !nft_key_compare(key - words, key, &words))
			continue;

		memcpy(next, key, words * sizeof(u32));
		if (!nft_survey_step(c, set, survey, key) ||
		    (nft_key_increment(next, set->klen) && !nft_survey_step(c, set, survey, next)))
			return false;
		cond_resched();
	}

	return true;
}

static void nft_mirror_fill(struct nft_compiler *c, struct nft_set *set, struct nft_mirror *mirror)
{
	u32 words = DIV_ROUND_UP(set->klen, sizeof(u32));
	struct nft_survey survey = { .words = nft_set_can_be_copied(c, set, words) ? words : 0 };

	if (!survey.words && !nft_set_has_verdicts(set))
		return;

	mirror->verdicts = c->verdicts.len;
	nft_survey(c, set, &survey);
	mirror->nr_verdicts = survey.nr_verdicts;

	mirror->copied = !c->err && survey.words && nft_survey_steps(c, set, &survey);
	nft_vec_free(c, &survey.keys);
	if (mirror->copied)
		mirror->map = nft_map_from_steps(c, survey.steps.at, survey.steps.len / (words + 1),
						 words);
	nft_vec_free(c, &survey.steps);
}

/* Returns NULL on failure. The mirror moves when another is made. */
const struct nft_mirror *nft_mirror(struct nft_compiler *c, struct nft_set *set)
{
	void *known = xa_load(&c->handles, set->handle);
	struct nft_mirror *mirror;

	if (known)
		return c->err ? NULL : &c->mirrors.at[xa_to_value(known)];

	if (!nft_set_is_anonymous(set))
		nft_compile_remember(c, &c->handles, set->handle, c->mirrors.len);
	mirror = nft_vec_push(c, &c->mirrors, (struct nft_mirror){ .set = set });
	if (mirror)
		nft_mirror_fill(c, set, mirror);

	return c->err ? NULL : mirror;
}
