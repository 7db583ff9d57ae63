/* SPDX-License-Identifier: GPL-2.0 */
/* The control side.
 *
 * A point holds a device's entries and placements. Its pipeline is derived from
 * them. Whoever changes them stages that in a struct hookchain_change, which is
 * then committed as a whole or undone (change.c).
 *
 * hookchain_mutex guards all of it. It nests inside RTNL, nft's commit_mutex,
 * nf_hook_mutex and the tc locks, and nobody waits for a grace period under it.
 * quota.c bounds how long a user namespace can hold it.
 * A device that is found in its namespace under the mutex stays valid until the
 * unlock, because unregistering it takes the mutex after unlisting it.
 */
#ifndef _HOOKCHAIN_CORE_H
#define _HOOKCHAIN_CORE_H

#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/workqueue.h>

#include "order.h"
#include "pipeline.h"

#define HOOKCHAIN_NO_EVENT	(-1)

#define HOOKCHAIN_LABEL_SIZE	sizeof("65535-65535")

#define HOOKCHAIN_KINDS_NATIVE	(BIT(HOOKCHAIN_KIND_BPF) | BIT(HOOKCHAIN_KIND_MODULE))

/* Membership of a list, and what the open change does to it. */
struct hookchain_link {
	struct list_head node;
	bool added;
	bool removed;
	bool derived;	/* staged while preparing, not by whoever opened the change */
	s8 event;	/* what to announce */
};

/**
 * struct hookchain_line - an attachment or placement as it was asked for
 * @link: in its namespace's list, if standing
 * @refs: from that list, and from each entry or placement made from it
 * @dev: the name or pattern of a standing line
 * @point: where it applies
 * @placement: it is one
 * @selector: what a placement matches; the kind and name of an attachment
 * @terms: its terms; the position's seq is that of the request that gave it
 * @seq: higher is newer
 * @key: a hash of what makes two lines rivals
 * @binder: the socket or module hook that it goes with, if any
 * @prog: a sched_cls or XDP program, or
 * @filter: a classic filter, or
 * @hook: a module's callback
 * @only_reads: @prog is an XDP program that does not write, and is kept that way
 * @origin: text kept for user space
 * @next_mention: scratch for terms.c
 *
 * Nothing else in it changes once it is in use. It owns its strings.
 */
struct hookchain_line {
	struct hookchain_link link;
	refcount_t refs;
	const char *dev;
	enum hookchain_point_id point;
	bool placement;
	struct hookchain_selector selector;
	struct hookchain_terms terms;
	u64 seq;
	u32 key;
	const void *binder;
	struct bpf_prog *prog;
	struct hookchain_filter *filter;
	const struct hookchain_hook *hook;
	bool only_reads;
	const char *origin;
	const struct hookchain_line *next_mention;
};

/* seen is the sum of the verdicts. */
struct hookchain_stats {
	u64 verdicts[HOOKCHAIN_VERDICTS];
	u64 skipped;
};

/* What an entry hands on to the one that replaces it. */
struct hookchain_tally {
	unsigned int refs;
	u64 id;
	u8 tag;
	struct hookchain_stats retired;	/* from pipelines that have been freed */
	struct hookchain_stats total;	/* as of hookchain_stats_collect() */
	u64 recent;			/* what the current pipeline added to that as seen */
	u64 least_cont;
};

struct hookchain_tc_entry {
	struct hookchain_tc_binding *binding;
	struct hookchain_tc_filter *first;
	struct hookchain_tc_span span;
	unsigned int count;
	unsigned int version;
	bool is_span;
};

struct hookchain_nft_entry {
	const struct nf_hook_ops *ops;
	struct hookchain_point *point;
	struct list_head pending;
};

/**
 * struct hookchain_entry - one callback on one point
 * @link: in its point's list, in its kind's own order
 * @refs: from that list, and from each pipeline
 * @kind: its kind
 * @level: of the user namespace that installed it
 * @pending: it is hooked but not yet in effect
 * @leaving: it is about to lose its effect, at the moment that pending ones gain theirs
 * @tally: its id and counters
 * @line: what a bpf or module entry was made from
 * @prog: of a tcx entry
 * @tc: of a tc entry
 * @nft: of an nft entry
 * @name: what selectors match
 *
 * Once it is removed, only its tally may be used, and by packets in flight its name.
 */
struct hookchain_entry {
	struct hookchain_link link;
	unsigned int refs;
	enum hookchain_kind kind;
	int level;
	bool pending;
	bool leaving;
	struct hookchain_tally *tally;
	struct hookchain_line *line;
	union {
		struct bpf_prog *prog;
		struct hookchain_tc_entry tc;
		struct hookchain_nft_entry nft;
	};
	char name[];
};

struct hookchain_placement {
	struct hookchain_link link;
	struct hookchain_line *line;
};

/**
 * struct hookchain_kind_ops - the adapter for one kind
 * @ok_skips: the kinds that its ok skips by default
 * @skipped_on: a bit for each path that skips it
 * @load: fill in a slot's op and arguments
 * @prog: optional: the BPF program that names the entry
 * @label: optional: the name to show, if not the one that selectors match
 * @engine: optional: what runs its rules
 * @release: optional: let go of the callback
 */
struct hookchain_kind_ops {
	u8 ok_skips;
	u8 skipped_on;
	void (*load)(const struct hookchain_entry *entry, struct hookchain_slot *slot);
	const struct bpf_prog *(*prog)(const struct hookchain_entry *entry);
	bool (*label)(const struct hookchain_entry *entry, char *buffer, size_t size);
	enum hookchain_engine (*engine)(const struct hookchain_entry *entry);
	void (*release)(struct hookchain_entry *entry);
};

/* The entry in a slot, and what was decided for it. */
struct hookchain_row {
	struct hookchain_entry *entry;
	u32 flags;
	bool displaced;	/* it runs at early instead */
	u64 suspended;	/* the seq of its position, if so */
	u64 skipped, leapt, landed;	/* scratch for stats.c */
};

/* The control side of a pipeline. */
struct hookchain_layout {
	struct hookchain_pipeline *pipeline;
	struct bpf_prog *code;
	enum hookchain_point_id point;
	bool sets_flags;	/* an entry may set bypass flags, other than by a kfunc */
	struct list_head retired;
	struct rcu_work free_work;
	struct hookchain_row rows[];
};

/**
 * struct hookchain_point - one point of one device, while it is in use
 * @dev: the device
 * @id: which point
 * @node: in hookchain_points
 * @entries: its entries
 * @placements: its placements, oldest first
 * @nr_placements: how many the open change leaves
 * @tc_bindings: the tc blocks bound to it; only the oldest runs
 * @pipeline: derived from those; NULL if packets have nothing to meet
 * @retired: layouts of pipelines that packets may still be counting in
 * @upkeep: queued for upkeep.c
 * @stale: @pipeline could not be rebuilt
 * @incomplete: and lacks entries that should run, or runs them on outdated terms
 * @change: what the open change does to it
 */
struct hookchain_point {
	struct net_device *dev;
	enum hookchain_point_id id;
	struct list_head node;
	struct list_head entries;
	struct list_head placements;
	unsigned int nr_placements;
	struct list_head tc_bindings;
	struct hookchain_pipeline *pipeline;
	struct list_head retired;
	struct list_head upkeep;
	bool stale;
	bool incomplete;
	struct {
		struct list_head node;
		enum hookchain_need {
			HOOKCHAIN_NEED_NOTHING,	/* it only has news */
			HOOKCHAIN_NEED_TIDYING,	/* a new pipeline, if one can be had */
			HOOKCHAIN_NEED_REVIEW,	/* or else, with placements, it closes */
			HOOKCHAIN_NEED_BUILDING,	/* a new pipeline, or the change fails */
		} need;
		const void *cause;
		bool built;
		bool lacks_twin;	/* a promotion is left to upkeep.c */
		bool restamp;	/* packets that have passed early must meet it again */
		struct hookchain_pipeline *next;
	} change;
};

/* It lasts as long as the device, so that generations never restart. */
struct hookchain_dev {
	struct hookchain_point *points[HOOKCHAIN_POINTS];
	u64 generations[HOOKCHAIN_POINTS];
	struct hookchain_quota *quota;	/* that @weight counts in */
	u64 weight;
	u16 stamp;	/* that of the latest early pipeline */
	u8 last_tags[2];	/* those last given to an entry: elsewhere, and at early */
	bool zerocopy;	/* an AF_XDP socket is bound in that mode */
	bool had_xdp;	/* an XDP program has been attached */
	bool diverts_xdp_tx;
};

struct hookchain_net {
	struct net *net;
	struct hookchain_quota *quota;	/* unless the initial user namespace owns it */
	struct list_head standing;
	unsigned int nr_standing;	/* how many the open change leaves */
	struct list_head nft_pending;
	struct list_head sessions;	/* trace.h */
	struct delayed_work rebind_work;
	bool unbound;
	bool has_strays;	/* a device has kept a standing line for a name that it lost */
	u64 generation;
};

/**
 * struct hookchain_change - changes to any number of points, staged
 * @points: those points
 * @standing: the namespace whose standing lines it changes, if any
 * @cause: stands for the request being staged, which may not make a cycle;
 *	after a failure, for the request at fault
 * @deriving: what is staged now follows from what was staged before
 * @work: what staging has cost
 * @extack: for the reason of a failure, or NULL
 */
struct hookchain_change {
	struct list_head points;
	struct hookchain_net *standing;
	const void *cause;
	bool deriving;
	u64 work;
	struct netlink_ext_ack *extack;
};

#define DEFINE_HOOKCHAIN_CHANGE(name) \
	struct hookchain_change name = { .points = LIST_HEAD_INIT((name).points) }

/* One thing that a change does. Standing lines have no device, and the mode of a
 * point can change with neither an entry nor a line.
 */
struct hookchain_news {
	struct net_device *dev;
	enum hookchain_point_id point;
	u64 generation;
	enum hookchain_event event;
	const struct hookchain_entry *entry;
	const struct hookchain_line *line;
};

typedef int hookchain_tell_t(const struct hookchain_news *news, void *context);

/* Walk the members of a list that the open change leaves in it. */
#define hookchain_for_each(pos, head) \
	list_for_each_entry(pos, head, link.node) \
		if (!(pos)->link.removed)

#define hookchain_for_each_safe(pos, next, head) \
	list_for_each_entry_safe(pos, next, head, link.node) \
		if (!(pos)->link.removed)

/* main.c */
extern struct mutex hookchain_mutex;
extern const struct hookchain_kind_ops * const hookchain_kinds[HOOKCHAIN_KINDS];
struct hookchain_net *hookchain_net(const struct net *net);
int hookchain_level(const struct net *net, const struct sk_buff *request);
u64 hookchain_next_seq(void);
struct mem_cgroup *hookchain_payer_begin(const void *object);
void hookchain_payer_end(struct mem_cgroup *old);

DEFINE_CLASS(hookchain_payer, struct mem_cgroup *, hookchain_payer_end(_T),
	     hookchain_payer_begin(object), const void *object)

/* line.c */
struct hookchain_line *hookchain_line_create(const struct hookchain_line *model);
struct hookchain_line *hookchain_line_get(struct hookchain_line *line);
void hookchain_line_put(struct hookchain_line *line);
int hookchain_line_inherit(struct hookchain_line *line, const struct hookchain_line *old);
void hookchain_line_rekey(struct hookchain_line *line);
bool __hookchain_line_rivals(const struct hookchain_line *a, const struct hookchain_line *b);

/* Whether two lines name the same thing, so that only one of them can stand. */
static inline bool hookchain_line_rivals(const struct hookchain_line *a,
					 const struct hookchain_line *b)
{
	return a->key == b->key && __hookchain_line_rivals(a, b);
}

static inline bool hookchain_line_is_xdp(const struct hookchain_line *line)
{
	return line->prog && line->prog->type == BPF_PROG_TYPE_XDP;
}

/* fault.c */
int hookchain_line_check(const struct hookchain_line *line, struct netlink_ext_ack *extack);

/* entry.c */
struct hookchain_entry *hookchain_entry_create(enum hookchain_kind kind, int level,
					       const char *name, size_t size);
void hookchain_entry_inherit(struct hookchain_entry *entry, const struct hookchain_entry *old);
void hookchain_entry_put(struct hookchain_entry *entry);
void hookchain_entry_release(struct hookchain_entry *entry);
const char *hookchain_entry_name(const struct hookchain_entry *entry,
				 char label[HOOKCHAIN_LABEL_SIZE]);
const char *hookchain_prog_name(const struct bpf_prog *prog);

/* terms.c */
void hookchain_terms_resolve(const struct hookchain_point *point,
			     const struct hookchain_entry *entry, struct hookchain_terms *terms);
const char *hookchain_terms_protector(const struct hookchain_point *point,
				      const struct hookchain_entry *entry);
const struct hookchain_line *hookchain_terms_mentions(const struct hookchain_point *point,
						      enum hookchain_kind kind);
bool hookchain_terms_tell_apart(const struct hookchain_line *line, enum hookchain_kind kind,
				const char *a, const char *b);
unsigned int hookchain_terms_heard(const struct hookchain_point *point,
				   const struct hookchain_entry *entry, unsigned long *heard);
bool hookchain_requirement_is_met(const struct hookchain_line *line,
				  const struct hookchain_pipeline *pipeline);
bool hookchain_terms_require(const struct hookchain_point *point);
bool hookchain_terms_are_met(const struct hookchain_point *point,
			     const struct hookchain_pipeline *pipeline);
const struct hookchain_entry *hookchain_point_match(const struct hookchain_point *point,
						    const struct hookchain_selector *selector,
						    int below_level);

/* pipeline.c */
struct hookchain_pipeline *hookchain_pipeline_build(struct hookchain_point *point,
						    bool refuse_cycles,
						    struct netlink_ext_ack *extack);
bool hookchain_pipeline_suspends(const struct hookchain_pipeline *pipeline, u64 seq);
void hookchain_pipeline_free(struct hookchain_pipeline *pipeline);
void hookchain_pipeline_retire(struct hookchain_point *point, struct hookchain_pipeline *pipeline);

/* stats.c */
u64 hookchain_stats_seen(const struct hookchain_stats *stats);
int hookchain_stats_alloc(struct hookchain_pipeline *pipeline);
void hookchain_stats_free(struct hookchain_pipeline *pipeline);
void hookchain_stats_retire(const struct hookchain_pipeline *pipeline);
void hookchain_stats_collect(const struct hookchain_point *point);

/* point.c */
extern struct list_head hookchain_points;
void hookchain_key_get(enum hookchain_point_id id);
void hookchain_key_put(enum hookchain_point_id id);
struct hookchain_dev *hookchain_dev_get(struct net_device *dev);
struct hookchain_point *hookchain_point_get(struct net_device *dev, enum hookchain_point_id id);
void hookchain_point_put(struct hookchain_point *point);
enum hookchain_mode hookchain_dev_mode(const struct net_device *dev, enum hookchain_point_id id,
				       const struct hookchain_pipeline *pipeline);
void hookchain_dev_publish(struct net_device *dev, enum hookchain_point_id id);
void hookchain_dev_advance(struct net_device *dev, enum hookchain_point_id id);

/* NULL while the point is not in use. */
static inline struct hookchain_point *hookchain_point(const struct net_device *dev,
						      enum hookchain_point_id id)
{
	return dev->hookchain ? dev->hookchain->points[id] : NULL;
}

static inline u64 hookchain_generation(const struct net_device *dev, enum hookchain_point_id id)
{
	return dev->hookchain_generation + (dev->hookchain ? dev->hookchain->generations[id] : 0);
}

static inline enum hookchain_point_id hookchain_point_id(bool ingress)
{
	return ingress ? HOOKCHAIN_POINT_INGRESS : HOOKCHAIN_POINT_EGRESS;
}

static inline bool hookchain_point_receives(enum hookchain_point_id id)
{
	return id == HOOKCHAIN_POINT_EARLY || id == HOOKCHAIN_POINT_INGRESS;
}

/* change.c */
void hookchain_change_touch(struct hookchain_change *change, struct hookchain_point *point,
			    enum hookchain_need need);
struct hookchain_point *hookchain_change_point(struct hookchain_change *change,
					       struct net_device *dev, enum hookchain_point_id id);
void hookchain_link_add(struct hookchain_change *change, struct hookchain_link *link,
			struct list_head *before);
bool hookchain_link_remove(struct hookchain_change *change, struct hookchain_link *link);
bool hookchain_link_replace(struct hookchain_change *change, struct hookchain_link *link,
			    struct hookchain_link *old);
bool hookchain_link_settle(struct hookchain_link *link, bool commit);
void hookchain_entry_add(struct hookchain_change *change, struct hookchain_point *point,
			 struct hookchain_entry *entry, struct hookchain_entry *before);
void hookchain_entry_replace(struct hookchain_change *change, struct hookchain_point *point,
			     struct hookchain_entry *entry, struct hookchain_entry *old);
void hookchain_entry_remove(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_entry *entry);
void hookchain_entry_update(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_entry *entry, enum hookchain_need need);
int hookchain_placement_add(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_line *line, struct hookchain_placement *old);
void hookchain_placement_remove(struct hookchain_change *change, struct hookchain_point *point,
				struct hookchain_placement *placement);
int hookchain_change_prepare(struct hookchain_change *change);
int hookchain_point_report(const struct hookchain_point *point, hookchain_tell_t *tell,
			   void *context);
bool hookchain_point_has_news(const struct hookchain_point *point);
void hookchain_entry_announce(struct hookchain_point *point, struct hookchain_entry *entry);
int hookchain_standing_report(const struct hookchain_net *hn, hookchain_tell_t *tell,
			      void *context);
int hookchain_change_finish(struct hookchain_change *change, int err);
int hookchain_change_commit(struct hookchain_change *change, int err);

/* drain.c */
void hookchain_drain_note(void);
void hookchain_drain(void);

DEFINE_LOCK_GUARD_0(hookchain_draining, mutex_lock(&hookchain_mutex),
		    ({ mutex_unlock(&hookchain_mutex); hookchain_drain(); }))

/* quota.c */
int hookchain_quota_init(struct hookchain_net *hn);
void hookchain_quota_exit(struct hookchain_net *hn);
unsigned int hookchain_glob_weight(const char *glob);
bool hookchain_quota_update(const struct net_device *dev);
int hookchain_quota_admit(const struct net *net, struct netlink_ext_ack *extack);
void hookchain_quota_spend(struct hookchain_change *change, const struct hookchain_point *point,
			   const struct hookchain_line *line);
int hookchain_quota_check(const struct hookchain_change *change, int level);
struct hookchain_quota *hookchain_turn_begin(const struct net *net);
void hookchain_turn_end(struct hookchain_quota *quota);

DEFINE_CLASS(hookchain_turn, struct hookchain_quota *, hookchain_turn_end(_T),
	     hookchain_turn_begin(net), const struct net *net)

/* upkeep.c */
void hookchain_upkeep_queue(struct hookchain_point *point);
void hookchain_upkeep_regenerate(void);
void hookchain_upkeep_review(struct net *net);
int hookchain_upkeep_init(void);

/* trace_session.c */
bool hookchain_trace_covers(const struct hookchain_point *point);
void hookchain_trace_dev_leave(const struct net_device *dev);

/* outside.c */
u32 hookchain_slot_traits(const struct hookchain_pipeline *pipeline, unsigned int index);
u32 hookchain_dev_outside(const struct net_device *dev, enum hookchain_point_id id);

/* bypass.c */
void hookchain_bypass_arm(void);
int bpf_hookchain_bypass_set(struct __sk_buff *skb, u32 kinds, u32 scope);
int bpf_hookchain_bypass_clear(struct __sk_buff *skb, u32 kinds, u32 scope);
u32 bpf_hookchain_bypass_get(struct __sk_buff *skb, u32 scope);

/* guard.c */
bool hookchain_guard_forbids_name(const struct net_device *dev, const char *name);
void hookchain_guard_update(const struct net_device *dev);
int hookchain_guard_check(const struct hookchain_point *point, const struct hookchain_line *line,
			  struct netlink_ext_ack *extack);

/* jit.c */
#ifdef CONFIG_HOOKCHAIN_JIT
void hookchain_jit_compile(const struct hookchain_point *point);
void hookchain_jit_discard(struct hookchain_pipeline *pipeline);
#else
static inline void hookchain_jit_compile(const struct hookchain_point *point) {}
static inline void hookchain_jit_discard(struct hookchain_pipeline *pipeline) {}
#endif

/* native.c */
typedef bool hookchain_line_test_t(const struct hookchain_line *line, const void *context);
extern const struct hookchain_kind_ops hookchain_native_ops;
int hookchain_line_apply(struct hookchain_change *change, struct net_device *dev,
			 struct hookchain_line *line, const struct hookchain_line *old);
struct hookchain_line *hookchain_line_find(const struct hookchain_point *point,
					   hookchain_line_test_t *test, const void *context);
struct hookchain_entry *hookchain_line_entry(const struct hookchain_point *point,
					     const struct hookchain_line *line);
int hookchain_deny_duplicate(const struct hookchain_line *line, struct netlink_ext_ack *extack);
bool hookchain_line_is_namesake(const struct hookchain_line *line, const void *other);
bool hookchain_line_is(const struct hookchain_line *line, const void *other);
void hookchain_lines_withdraw(struct hookchain_change *change, struct hookchain_point *point,
			      hookchain_line_test_t *test, const void *context);
void hookchain_lines_unbind(struct net *net, const void *binder);

/* standing.c */
bool hookchain_is_pattern(const char *dev);
int hookchain_standing_add(struct hookchain_change *change, struct net *net,
			   struct hookchain_line *line, struct hookchain_line *old);
void hookchain_standing_withdraw(struct hookchain_change *change, struct net *net,
				 const char *pattern, hookchain_line_test_t *test,
				 const void *context);
void hookchain_standing_settle(struct hookchain_net *hn, bool commit);
void hookchain_standing_mark(struct net_device *dev, enum hookchain_point_id id, bool unbound);
void hookchain_standing_bind(struct net_device *dev);
void hookchain_standing_init(struct hookchain_net *hn);
void hookchain_standing_exit(struct hookchain_net *hn);

/* device.c */
extern struct notifier_block hookchain_dev_notifier;
bool hookchain_dev_matches(const struct net_device *dev, const char *pattern);
struct net_device *hookchain_dev_by_name(struct net *net, const char *name);
struct net_device *hookchain_dev_by_index(struct net *net, int ifindex);
void hookchain_dev_remove_entries(struct net_device *dev,
				  bool (*test)(const struct hookchain_entry *entry));
struct net_device *hookchain_dev_next(struct net *net, const char *pattern, unsigned long *ifindex);

/* Walk at least the devices that have, or should have, a standing line for @pattern,
 * or with NULL all of them. @ifindex starts at 0.
 */
#define hookchain_for_each_dev(net, pattern, dev, ifindex) \
	for (; ((dev) = hookchain_dev_next(net, pattern, &(ifindex))); (ifindex)++)

/* filter.c */
struct hookchain_filter *hookchain_filter_create(struct sock_fprog_kern *ether,
						 struct sock_fprog_kern *raw_ip,
						 enum hookchain_verdict verdict, bool sees_vlan);
void hookchain_filter_put(struct hookchain_filter *filter);
const struct bpf_prog *hookchain_filter_prog(const struct hookchain_filter *filter,
					     const struct net_device *dev);

/* tcx.c, nft.c, tc.c and tc_entry.c */
extern const struct hookchain_kind_ops hookchain_tcx_ops;
extern const struct hookchain_kind_ops hookchain_nft_ops;
extern const struct hookchain_kind_ops hookchain_tc_ops;
unsigned int hookchain_tc_count(const struct hookchain_point *point);
int hookchain_tc_derive(struct hookchain_change *change, struct hookchain_point *point);
const struct bpf_prog *hookchain_tc_direct_prog(const struct hookchain_entry *entry, u32 *classid);

void hookchain_nft_shed(struct net_device *dev);
struct hookchain_entry *hookchain_nft_find(const struct hookchain_point *point,
					   const struct nf_hook_ops *ops);
struct hookchain_entry *hookchain_nft_clone(const struct hookchain_entry *origin,
					    struct hookchain_point *point);

/* promote.c */
int hookchain_promote_derive(struct hookchain_change *change);
void hookchain_promote_terms(const struct hookchain_entry *entry, struct hookchain_terms *terms);
void hookchain_promote_slot(struct hookchain_row *row, struct hookchain_slot *slot);
void hookchain_promote_hand_back(const struct net_device *dev);

/* netlink.c */
int hookchain_nl_init(void);
bool hookchain_nl_has_listeners(struct net *net);
int hookchain_nl_notify(const struct hookchain_news *news, void *net);

#endif /* _HOOKCHAIN_CORE_H */
