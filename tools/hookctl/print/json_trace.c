// SPDX-License-Identifier: GPL-2.0
/* A trace's records, as one JSON object each. */
#include <json-c/json.h>

#include "print.h"

static void put_summary(struct json_object *object, const struct hc_record *record)
{
	const struct summary s = summarise(record);
	struct json_object *vlans = s.tags ? put_array(object, "vlans") : NULL;

	for (unsigned int i = 0; i < s.tags; i++)
		append(vlans, json_object_new_int(s.vlans[i]));
	put_text(object, "protocol", s.protocol);
	put_text(object, "src", *s.source ? s.source : NULL);
	put_text(object, "dst", *s.destination ? s.destination : NULL);
	if (s.has_ports) {
		put_number(object, "sport", s.source_port);
		put_number(object, "dport", s.destination_port);
	}
	put_text(object, "detail", *s.detail ? s.detail : NULL);
	put_number(object, "length", record->length);
	put_number(object, "mark", record->mark);
}

static void put_deeds(struct json_object *object, const struct hc_step *step)
{
	struct json_object *forwards = step->forwards ? put_array(object, "to") : NULL;

	put_if_true(object, "observer", step->observer);
	if (step->marked)
		put_number(object, "mark", step->mark);
	if (step->bypass_here)
		put_kinds(object, "bypass_here", step->bypass_here);
	if (step->bypass_egress)
		put_kinds(object, "bypass_egress", step->bypass_egress);

	for (const struct hc_forward *f = step->forwards; f; f = f->next) {
		struct json_object *forward = append(forwards, new_object());

		put_text(forward, "dev", f->dev);
		put_number(forward, "ifindex", f->ifindex);
		put_text(forward, "point", known(hc_destination_name(f->destination)));
	}
}

static void fill_step(struct json_object *object, const struct hc_step *step)
{
	put_identity(object, step->id, step->kind, step->name);
	put_text(object, "verdict", step->ran ? known(hc_verdict_name(step->verdict)) : "skipped");
	if (step->ran) {
		put_deeds(object, step);
		return;
	}

	put_text(object, "reason", known(hc_reason_name(step->reason)));
	if (step->by)
		put_identity(put(object, "by", new_object()), step->by->id, step->by->kind,
			     step->by->name);
	else if (step->by_id)
		put_number(put(object, "by", new_object()), "id", step->by_id);
}

void json_record(const struct hc_record *record)
{
	struct json_object *object = new_object(), *entries;

	put_text(object, "event", "packet");
	put_number(object, "packet", record->packet);
	put(object, "time",
	    json_object_new_double_s((double)record->time / NSEC_PER_SEC,
				     phrase("%ju.%09ju", (uintmax_t)record->time / NSEC_PER_SEC,
					    (uintmax_t)record->time % NSEC_PER_SEC)));
	put_text(object, "dev", record->dev);
	put_number(object, "ifindex", record->ifindex);
	put_text(object, "point", known(hc_point_name(record->point)));
	put_summary(object, record);
	put_text(object, "verdict", known(hc_verdict_name(record->verdict)));
	put_if_true(object, "closed", record->closed);
	put_nonzero(object, "omitted", record->omitted);

	entries = put_array(object, "entries");
	for (const struct hc_step *step = record->steps; step; step = step->next)
		fill_step(append(entries, new_object()), step);
	print_json(object);
}

void json_lost_records(uint64_t count)
{
	struct json_object *object = new_object();

	put_text(object, "event", "lost");
	put_number(object, "lost", count);
	print_json(object);
}
