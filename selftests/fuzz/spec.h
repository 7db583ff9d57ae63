/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink spec as tables, which spec.awk writes, and messages that are made from them. */
#ifndef SPEC_H
#define SPEC_H

#include "../tools/random.h"
#include "internal.h"

enum spec_type { SPEC_FLAG, SPEC_U32, SPEC_U64, SPEC_UINT, SPEC_STRING, SPEC_BINARY, SPEC_NEST };
enum spec_mode { SPEC_DO, SPEC_DUMP, SPEC_EVENT };

/* Each table ends with a member that has no name. */
struct spec_attr {
	const char *name;
	__u16 id;
	enum spec_type type;
	bool multi;
	/* Of a number, or of a string's length. Where the spec has no limit, these are 0. */
	__u32 min, max, mask;
	const struct spec_attr *nested;
};

struct spec_message {
	const char *name;
	__u8 cmd;
	enum spec_mode mode;
	const struct spec_attr *set;
	/* A bit for each id of the set that these may have. */
	__u64 request, reply;
};

extern const struct spec_message spec_messages[];

#define ALL_ATTRS	UINT64_MAX
#define PICK(array)	((array)[below(MNL_ARRAY_SIZE(array))])

/* message.c. A message's buffer has this size, and what does not fit is left out. */
#define MESSAGE_SIZE	(128 * 1024)

const struct spec_attr *find_attr(const struct spec_attr *set, __u16 id);
const struct spec_message *find_message(__u8 cmd);
const struct spec_message *random_message(void);
size_t random_filter(struct sock_filter *code, size_t room);
void put_random(struct nlmsghdr *nlh, const struct spec_attr *set, __u64 allowed);
void put_mutated(struct nlmsghdr *nlh, const struct nlmsghdr *model, const struct spec_attr *set);

/* conform.c */
struct digest {
	__u64 sum;
	/* The sums of the messages' devices, points and the like: of all, and of the last. */
	__u64 sites, site;
	bool with_generations;
};

void check_message(const struct nlmsghdr *nlh, struct digest *digest);

/* Each fuzzer has its own. */
void fault(const char *format, ...) __attribute((__noreturn__, format(printf, 1, 2)));

#endif
