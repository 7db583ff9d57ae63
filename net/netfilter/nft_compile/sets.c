// SPDX-License-Identifier: GPL-2.0
/* Copy sets into maps. A set's answer can change only at an element's key or just
 * after it, so asking the set itself at those keys gives all of its answers, whatever
 * its type and however it holds intervals.
 */

#include <linux/bsearch.h>
#include <linux/sort.h>

#include "sets.h"

/* No copy takes more than this for each word of each element. */
#define NFT_MIRROR_WORD_COST	128

/* One set may take this fraction of the compiler's time. */
#define NFT_SET_TIME_SHARE	8

/* Each answer from a set of boxes takes time in proportion to its size. */
#define NFT_MAX_BOXES		16384

static bool nft_set_has_verdicts(const struct nft_set *set)
{
	return set->flags & NFT_SET_MAP && set->dtype == NFT_DATA_VERDICT;
}

static bool nft_set_has_boxes(const struct nft_set *set)
{
	return set->flags & NFT_SET_INTERVAL && set->field_count > 1;
}

static bool nft_set_grows_by_itself(struct net *net, const struct nft_set *set)
{
	const struct nft_set_binding *binding;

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
	size_t most = c->left / 2 / NFT_MIRROR_WORD_COST / words;

	if (nft_set_has_boxes(set))
		most = min_t(size_t, most, NFT_MAX_BOXES);

	return !(c->busy & nft_set_bit(set)) && atomic_read(&set->nelems) <= most &&
	       !nft_set_grows_by_itself(c->net, set);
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

static void nft_survey_key(struct nft_survey *survey, u32 place, const struct nft_data *data)
{
	u32 *key = &survey->keys.at[place * survey->words];

	memcpy(key, data, survey->set->klen);
	be32_to_cpu_array(key, (__be32 *)key, survey->words);
}

/* This may not sleep. */
static int nft_survey_element(const struct nft_ctx *ctx, struct nft_set *set,
			      const struct nft_set_iter *iter, struct nft_elem_priv *element)
{
	struct nft_survey *survey = container_of(iter, struct nft_survey, iter);
	const struct nft_set_ext *ext = nft_set_elem_ext(set, element);

	if (survey->count == survey->room)
		return -ENOSPC;

	nft_survey_verdict(survey, ext);
	if (survey->words)
		nft_survey_key(survey, survey->count << survey->boxes, nft_set_ext_key(ext));
	if (survey->words && survey->boxes)
		nft_survey_key(survey, 2 * survey->count + 1,
			       nft_set_ext_exists(ext, NFT_SET_EXT_KEY_END) ?
			       nft_set_ext_key_end(ext) : nft_set_ext_key(ext));
	survey->count++;

	return 0;
}

static int nft_survey_walk(struct nft_compiler *c, struct nft_survey *survey)
{
	struct nft_set *set = survey->set;
	const struct nft_ctx ctx = { .net = c->net, .table = set->table };

	survey->iter = (struct nft_set_iter){
		.genmask = nft_genmask_cur(c->net),
		.type = NFT_ITER_READ,
		.fn = nft_survey_element,
	};
	survey->count = 0;
	survey->nr_verdicts = 0;
	survey->keys.len = 0;
	nft_vec_add(c, &survey->keys, size_mul(survey->room, survey->words << survey->boxes));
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

static int nft_verdict_compare_gently(const void *left, const void *right)
{
	cond_resched();

	return nft_verdict_compare(left, right);
}

static void nft_survey_sort_verdicts(struct nft_survey *survey)
{
	struct nft_verdict *verdicts = survey->verdicts;
	u32 i, distinct = 0;

	sort(verdicts, survey->nr_verdicts, sizeof(*verdicts), nft_verdict_compare_gently, NULL);
	for (i = 0; i < survey->nr_verdicts; i++)
		if (!distinct || nft_verdict_compare(&verdicts[distinct - 1], &verdicts[i]))
			verdicts[distinct++] = verdicts[i];
	survey->nr_verdicts = distinct;
}

static void nft_survey(struct nft_compiler *c, struct nft_survey *survey)
{
	u32 bottom = c->verdicts.len;
	int err;

	/* A hash table that is being resized shows some elements twice. */
	survey->room = atomic_read(&survey->set->nelems) + 1;
	while ((err = nft_survey_walk(c, survey)) == -ENOSPC) {
		c->verdicts.len = bottom;
		survey->room *= 2;
	}
	c->err = err;
	if (err)
		return;

	nft_survey_sort_verdicts(survey);
	c->verdicts.len = bottom + survey->nr_verdicts;
}

/* Returns the value that @key is to have in the map, or an error. */
int nft_survey_ask(struct nft_compiler *c, struct nft_survey *survey, const u32 *key)
{
	const struct nft_verdict *place;
	const struct nft_set_ext *ext;
	struct nft_verdict verdict;
	struct nft_regs regs = {};

	nft_compile_pause(c);
	if (c->err || time_is_before_jiffies(survey->deadline))
		return -ETIME;

	cpu_to_be32_array((__be32 *)regs.data, key, survey->words);

	guard(rcu)();
	ext = nft_set_do_lookup(c->net, survey->set, regs.data) ?:
	      nft_set_catchall_lookup(c->net, survey->set);
	survey->has_effects |= nft_set_ext_exists(ext, NFT_SET_EXT_EXPRESSIONS);
	if (!ext || !survey->verdicts)
		return !!ext;
	if (!nft_set_ext_exists(ext, NFT_SET_EXT_DATA))
		return -EINVAL;

	verdict = nft_ext_verdict(ext);
	place = bsearch(&verdict, survey->verdicts, survey->nr_verdicts, sizeof(verdict),
			nft_verdict_compare);

	return place ? place - survey->verdicts + 1 : -ENOENT;
}

void nft_survey_add_step(struct nft_compiler *c, struct nft_survey *survey, const u32 *key,
			 u32 words, u32 value)
{
	struct nft_step *step = (void *)nft_vec_add(c, &survey->steps, words + 1);

	if (!step)
		return;

	step->value = value;
	memcpy(step->key, key, flex_array_size(step, key, words));
}

static bool nft_survey_step(struct nft_compiler *c, struct nft_survey *survey, const u32 *key)
{
	int value = nft_survey_ask(c, survey, key);
	u32 len = survey->steps.len;

	if (value >= 0 && (!len || survey->steps.at[len - survey->words - 1] != value))
		nft_survey_add_step(c, survey, key, survey->words, value);

	return value >= 0 && !c->err;
}

static int nft_survey_compare(const void *left, const void *right, const void *words)
{
	cond_resched();

	return nft_key_compare(left, right, *(const u32 *)words);
}

static bool nft_keys_copy(struct nft_compiler *c, struct nft_survey *survey, u32 *map)
{
	u32 i, words = survey->words, next[NFT_KEY_WORDS] = {};
	const u32 *key = survey->keys.at;

	sort_r(survey->keys.at, survey->count, words * sizeof(u32), nft_survey_compare, NULL,
	       &words);
	if (!nft_survey_step(c, survey, next))
		return false;

	for (i = 0; i < survey->count; i++, key += words) {
		if (i && !nft_key_compare(key - words, key, words))
			continue;

		if (!nft_survey_step(c, survey, key))
			return false;

		memcpy(next, key, words * sizeof(u32));
		if (nft_key_increment(next, survey->set->klen) && !nft_survey_step(c, survey, next))
			return false;
	}
	*map = nft_map_from_steps(c, survey->steps.at, survey->steps.len / (words + 1), 0, words);

	return true;
}

static void nft_mirror_fill(struct nft_compiler *c, struct nft_set *set, struct nft_mirror *mirror)
{
	u32 words = DIV_ROUND_UP(set->klen, sizeof(u32));
	struct nft_survey survey = {
		.set = set,
		.words = nft_set_can_be_copied(c, set, words) ? words : 0,
		.boxes = nft_set_has_boxes(set),
		.deadline = jiffies + c->time / NFT_SET_TIME_SHARE,
	};

	if (!survey.words && !nft_set_has_verdicts(set))
		return;

	mirror->verdicts = c->verdicts.len;
	nft_survey(c, &survey);
	mirror->nr_verdicts = survey.nr_verdicts;

	if (!c->err && survey.words)
		mirror->copied = survey.boxes ? nft_boxes_copy(c, &survey, &mirror->map) :
						nft_keys_copy(c, &survey, &mirror->map);
	c->program->copies_sets |= mirror->copied && !nft_set_is_anonymous(set);
	mirror->exact = !survey.has_effects && !(set->flags & NFT_SET_TIMEOUT);

	nft_vec_free(c, &survey.keys);
	nft_vec_free(c, &survey.steps);
}

/* Returns NULL on failure. The mirror moves when another is made. */
const struct nft_mirror *nft_mirror(struct nft_compiler *c, struct nft_set *set)
{
	long known = nft_handle_find(&c->handles, set->handle);
	struct nft_mirror *mirror;

	if (known >= 0)
		return c->err ? NULL : &c->mirrors.at[known];

	/* An anonymous set has one user, but its verdicts may be wanted after its keys. */
	if (!nft_set_is_anonymous(set) || nft_set_has_verdicts(set))
		nft_compile_remember(c, &c->handles, set->handle, c->mirrors.len);
	mirror = nft_vec_push(c, &c->mirrors, (struct nft_mirror){ .set = set });
	if (mirror)
		nft_mirror_fill(c, set, mirror);

	return c->err ? NULL : mirror;
}
