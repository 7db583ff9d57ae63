// SPDX-License-Identifier: GPL-2.0
/* Changing bytes seldom adds an attribute, so half of the mutations of replies use the spec. */
#include <errno.h>
#include <string.h>

#include "parsers.h"

static struct nlmsghdr old[MESSAGE_SIZE / sizeof(struct nlmsghdr)];
static struct nlmsghdr new[MESSAGE_SIZE / sizeof(struct nlmsghdr)];

static void make_outcome(void)
{
	struct nlmsgerr outcome = { .error = ONE_OF(0, 0, -EINVAL, -ENODEV, -EPERM, -ENOENT) };
	size_t size = ONE_OF(sizeof(outcome), sizeof(outcome.error));

	mnl_nlmsg_put_header(new)->nlmsg_type = size == sizeof(outcome) ? NLMSG_ERROR : NLMSG_DONE;
	memcpy(mnl_nlmsg_put_extra_header(new, size), &outcome, size);
	if (chance(50))
		mnl_attr_put_strz(new, NLMSGERR_ATTR_MSG, "Because");
	if (chance(50))
		mnl_attr_put_u32(new, NLMSGERR_ATTR_OFFS, below(200));
}

static void make_reply(void)
{
	const struct spec_message *message;

	do
		message = random_message();
	while (!message->reply);

	hc_put_header(new, NLMSG_MIN_TYPE, message->cmd, 0);
	put_random(new, message->set, message->reply);
}

/* Copies the message at @data to @old, and returns its length, or 0 if it is none. */
static size_t read_old(const char *data, size_t size)
{
	if (size < HC_HEADER_LEN)
		return 0;
	memcpy(old, data, NLMSG_HDRLEN);
	if (old->nlmsg_len < HC_HEADER_LEN || old->nlmsg_len % NLMSG_ALIGNTO ||
	    old->nlmsg_len > size || old->nlmsg_len > sizeof(old))
		return 0;
	memcpy(old, data, old->nlmsg_len);
	return old->nlmsg_len;
}

size_t mutate_replies(char *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t at = CHOICE_SIZE, len;

	random_state = seed;
	if (size < at || chance(50))
		return mutate_bytes(data, size, max_size);

	while ((len = read_old(data + at, size - at)) && chance(60))
		at += len;
	if (len && old->nlmsg_type >= NLMSG_MIN_TYPE && chance(75)) {
		memcpy(new, old, HC_HEADER_LEN);
		new->nlmsg_len = HC_HEADER_LEN;
		put_mutated(new, old, spec_messages->set);
	} else {
		len *= chance(25);
		if (chance(25))
			make_outcome();
		else
			make_reply();
		new->nlmsg_pid = chance(15) ? below(DEVICE_GONE + 1) : 0;
	}

	if (size - len + new->nlmsg_len > max_size)
		return mutate_bytes(data, size, max_size);
	memmove(data + at + new->nlmsg_len, data + at + len, size - at - len);
	memcpy(data + at, new, new->nlmsg_len);
	return size - len + new->nlmsg_len;
}
