// SPDX-License-Identifier: GPL-2.0
/* libhookchain's reply parser. All that it returns must be readable, and nothing may leak. */
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "parsers.h"

static void need(const void *memory, size_t size)
{
	if (!memory || __asan_region_is_poisoned((void *)memory, size))
		fault("the library returned a bad pointer");
}

static void need_string(const char *string)
{
	need(string, 1);
	need(string, strlen(string) + 1);
}

static void read_terms(const struct hc_terms *terms)
{
	need_string(terms->owner ?: "");
	need_string(terms->anchor.glob ?: "");
}

static void read_entries(const struct hc_entry *entry)
{
	for (; entry; entry = entry->next) {
		const struct hc_details *details = entry->details;

		need_string(entry->name);
		need_string(entry->origin ?: "");
		read_terms(entry->terms);
		if (details)
			need_string(details->prog_name ?: "");
		if (details && details->placed_by_len)
			need(details->placed_by, details->placed_by_len * sizeof(__u32));
	}
}

static void read_placements(const struct hc_placement *placement)
{
	for (; placement; placement = placement->next) {
		need_string(placement->selector.glob ?: "");
		need_string(placement->dev ?: "");
		read_terms(placement->terms);
	}
}

static void read_pipelines(const struct hc_pipeline *pipeline)
{
	for (; pipeline; pipeline = pipeline->next) {
		need_string(pipeline->dev);
		read_entries(pipeline->entries);
		read_placements(pipeline->placements);
		for (const struct hc_change *change = pipeline->changes; change;
		     change = change->next) {
			if (!change->entry == !change->placement)
				fault("a change is not of one entry or one placement");
			read_entries(change->entry);
			read_placements(change->placement);
		}
	}
}

static void read_record(const struct hc_record *record)
{
	need_string(record->dev);
	need(record->data, record->data_len);
	for (const struct hc_step *step = record->steps; step; step = step->next) {
		need_string(step->name);
		need_string(step->by ? step->by->name : "");
		for (const struct hc_forward *to = step->forwards; to; to = to->next)
			need_string(to->dev ?: "");
	}
}

static void read_list(int err, struct hc_list **list)
{
	if (err > 0 || !err != !!*list)
		fault("the result %d does not go with the list", err);
	read_pipelines(hc_list_first(*list));
	hc_list_free(*list);
}

static void get(struct hc_sock *sock)
{
	struct hc_list *list;

	read_list(hc_get_pipelines(sock, NULL, HC_ANY_POINT, HC_WITH_DETAILS, &list), &list);
	read_list(hc_get_standing(sock, &list), &list);
}

static void transact(struct hc_sock *sock)
{
	const struct hc_op op = { .action = HOOKCHAIN_ACTION_FLUSH, .owner = "a" };
	struct hc_txn *txn = hc_txn_new();
	struct hc_list *list;

	hc_txn_add(txn, &op, sizeof(op));
	hc_txn_add(txn, &op, sizeof(op));
	read_list(hc_dry_run(sock, txn, 0, &list), &list);
	if (hc_commit(sock, txn, HC_SKIP_MISSING) && hc_error_op(sock) >= 2)
		fault("an operation is blamed that does not exist");
	hc_txn_free(txn);
}

static void watch(struct hc_sock *sock)
{
	const struct hc_event *event;
	int err = hc_listen(sock);

	while (err != -ENETDOWN) {
		err = hc_next_event(sock, &event);
		if (!err) {
			need_string(event->comm);
			read_pipelines(event->pipeline);
		}
	}
}

static void trace(struct hc_sock *sock)
{
	const struct hc_trace all = { .point = HC_ANY_POINT };
	const struct hc_record *record;
	int err = hc_trace_start(sock, &all, sizeof(all));

	while (err != -ENETDOWN && sock->trace.started) {
		err = hc_next_record(sock, &record);
		if (!err && !record->lost)
			read_record(record);
	}
}

int try_input(const char *data, size_t size)
{
	static void (*const uses[])(struct hc_sock *sock) = { get, transact, watch, trace };
	const unsigned char *choice = (const unsigned char *)data;
	struct hc_sock *sock;

	if (size < CHOICE_SIZE)
		return 0;
	kernel = (struct fake_kernel) {
		.replies = { data + CHOICE_SIZE, size - CHOICE_SIZE },
		.replies_describe_family = choice[1] % 8 == 1,
	};

	heap_begin();
	if (!hc_open(&sock)) {
		uses[choice[0] % MNL_ARRAY_SIZE(uses)](sock);
		need_string(hc_error(sock));
		hc_close(sock);
	}
	if (heap_end())
		fault("the library leaked");
	return 0;
}
