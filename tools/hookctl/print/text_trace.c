// SPDX-License-Identifier: GPL-2.0
/* A trace's records, for people. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "print.h"

static const char *time_of_day(uint64_t nanoseconds)
{
	time_t seconds = nanoseconds / NSEC_PER_SEC;
	struct tm tm = {};

	localtime_r(&seconds, &tm);
	return phrase("%02d:%02d:%02d.%06u", tm.tm_hour, tm.tm_min, tm.tm_sec,
		      (unsigned int)(nanoseconds % NSEC_PER_SEC / 1000));
}

static const char *endpoint(const struct summary *s, const char *address, uint16_t port)
{
	if (!s->has_ports)
		return address;
	return phrase(strchr(address, ':') ? "[%s]:%u" : "%s:%u", address, port);
}

static void print_packet(const struct hc_record *record)
{
	const struct summary s = summarise(record);

	print_word(time_of_day(record->time));
	print_coloured(BOLD, phrase("packet %ju %s %s:", (uintmax_t)record->packet, record->dev,
				    known(hc_point_name(record->point))));
	for (unsigned int i = 0; i < s.tags; i++)
		print_word(phrase("vlan %u", s.vlans[i]));
	print_word(s.protocol);
	if (*s.source)
		print_word(phrase("%s > %s", endpoint(&s, s.source, s.source_port),
				  endpoint(&s, s.destination, s.destination_port)));
	print_word(s.detail);
	print_word(phrase("length %u", record->length));
	if (record->mark)
		print_word(phrase("mark %#x", record->mark));
	end_line();
}

static const char *step_name(const struct hc_step *step)
{
	return describe_name(step->kind, step->name);
}

static const char *excuse(const struct hc_step *step)
{
	const char *by = step->by ? step_name(step->by) :
				    phrase("entry %ju", (uintmax_t)step->by_id);
	const char *kind = known(hc_kind_name(step->kind));

	switch (step->reason) {
	case HOOKCHAIN_REASON_OK:
		return phrase("ok from %s", by);
	case HOOKCHAIN_REASON_END:
		return phrase("the result of %s ends %s", by, kind);
	case HOOKCHAIN_REASON_BYPASS:
		return step->by_id ? phrase("bypass %s from %s", kind, by) :
				     phrase("came with bypass %s", kind);
	case HOOKCHAIN_REASON_REDIRECT:
		return "redirected here by tcx or tc";
	case HOOKCHAIN_REASON_QDISC_BYPASS:
		return "sent with PACKET_QDISC_BYPASS";
	case HOOKCHAIN_REASON_XSK:
		return "sent by AF_XDP";
	case HOOKCHAIN_REASON_IFB:
		return "back from ifb";
	case HOOKCHAIN_REASON_DIRECT:
		return "sent straight to the driver";
	default:
		return known(hc_reason_name(step->reason));
	}
}

static void print_forward(const struct hc_step *step, const struct hc_forward *forward)
{
	print_word(step->verdict == HOOKCHAIN_VERDICT_TAKEN && !forward->next ? "to" : "copy to");
	if (forward->dev)
		print_word(join(forward->dev, " ",
				known(hc_destination_name(forward->destination))));
	else
		print_word(phrase("missing device %u", forward->ifindex));
}

static void print_deeds(const struct hc_step *step)
{
	print_coloured(step->verdict == HOOKCHAIN_VERDICT_DROP ? RED : PLAIN,
		       known(hc_verdict_name(step->verdict)));
	if (step->observer)
		print_word("observer");
	if (step->marked)
		print_word(phrase("sets mark %#x", step->mark));
	if (step->bypass_here)
		print_word(phrase("sets bypass %s here", describe_kinds(step->bypass_here)));
	if (step->bypass_egress)
		print_word(phrase("sets bypass %s egress", describe_kinds(step->bypass_egress)));
	for (const struct hc_forward *f = step->forwards; f; f = f->next)
		print_forward(step, f);
}

static void print_step(const struct hc_step *step, int width)
{
	indent(2);
	print_left(step_name(step), width);
	if (step->ran) {
		print_deeds(step);
	} else {
		print_coloured(YELLOW, "skipped:");
		print_word(excuse(step));
	}
	if (options.details)
		print_word(phrase("id %ju", (uintmax_t)step->id));
	end_line();
}

void text_record(const struct hc_record *record)
{
	int width = 0;

	print_packet(record);
	if (record->closed) {
		indent(2);
		print_coloured(RED, "drop:");
		print_word("the point is closed, and 'hookctl check' says why");
		end_line();
	}

	for (const struct hc_step *step = record->steps; step; step = step->next)
		width = MAX(width, print_escaped(NULL, step_name(step)));
	for (const struct hc_step *step = record->steps; step; step = step->next) {
		if (record->omitted && !step->next)
			printf("  (%u entries left out)\n", record->omitted);
		print_step(step, width);
	}
}

void text_lost_records(uint64_t count)
{
	print_coloured(YELLOW, phrase("lost %ju records", (uintmax_t)count));
	end_line();
}
