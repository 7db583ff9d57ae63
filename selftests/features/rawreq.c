// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that libhookchain would not make. FAMILY is hookchain's generic netlink id.
 *
 * rawreq FAMILY apply
 *	Send each line of standard input as a transaction, and print "ERRNO MESSAGE" for it.
 *	A line is attributes by the spec's names, as in "op { action 5 terms { owner me } }".
 *	"-" is the empty string, and binary values are hexadecimal. "raw HEX" adds any bytes,
 *	and "times N" makes N copies of all that came before.
 *
 * rawreq FAMILY pipeline-get|standing-get COMMAND
 *	Run COMMAND after a dump's first datagram, and print "interrupted" or "consistent".
 */
#define _GNU_SOURCE
#include <linux/genetlink.h>
#include <linux/hookchain.h>
#include <stdio.h>
#include <libmnl/libmnl.h>

#include "../tools/words.h"

#define REQUEST_SIZE	(16UL * 1024 * 1024)
#define REPLY_SIZE	(64UL * 1024)

enum form { NEST, U32, U64, STRING, BINARY };

static const struct attribute {
	const char *name;
	int type;
	enum form form;
} attributes[] = {
	{ "op", HOOKCHAIN_A_OP, NEST },
	{ "action", HOOKCHAIN_A_OP_ACTION, U32 },
	{ "dev", HOOKCHAIN_A_OP_DEV, STRING },
	{ "ifindex", HOOKCHAIN_A_OP_IFINDEX, U32 },
	{ "point", HOOKCHAIN_A_OP_POINT, U32 },
	{ "name", HOOKCHAIN_A_OP_NAME, STRING },
	{ "selector", HOOKCHAIN_A_OP_SELECTOR, NEST },
	{ "terms", HOOKCHAIN_A_OP_TERMS, NEST },
	{ "prog-fd", HOOKCHAIN_A_OP_PROG_FD, U32 },
	{ "filter", HOOKCHAIN_A_OP_FILTER, NEST },
	{ "origin", HOOKCHAIN_A_OP_ORIGIN, STRING },
	{ "if-generation", HOOKCHAIN_A_OP_IF_GENERATION, U64 },
	{ "kind", HOOKCHAIN_A_SELECTOR_KIND, U32 },
	{ "glob", HOOKCHAIN_A_SELECTOR_GLOB, STRING },
	{ "owner", HOOKCHAIN_A_TERMS_OWNER, STRING },
	{ "flags", HOOKCHAIN_A_TERMS_FLAGS, U32 },
	{ "where", HOOKCHAIN_A_TERMS_WHERE, U32 },
	{ "anchor", HOOKCHAIN_A_TERMS_ANCHOR, NEST },
	{ "ether", HOOKCHAIN_A_FILTER_ETHER, BINARY },
	{ "verdict", HOOKCHAIN_A_FILTER_VERDICT, U32 },
};

static struct nlmsghdr request[REQUEST_SIZE / sizeof(struct nlmsghdr)];
static struct nlmsghdr reply[REPLY_SIZE / sizeof(struct nlmsghdr)];
static struct mnl_socket *sock;
static int family;

static const struct attribute *find_attribute(const char *name)
{
	for (size_t i = 0; i < MNL_ARRAY_SIZE(attributes); i++)
		if (!strcmp(name, attributes[i].name))
			return &attributes[i];
	errx(1, "unknown attribute '%s'", name);
}

/* In place. Returns the number of bytes. */
static size_t unhex(char *text)
{
	size_t size = strlen(text) / 2;

	for (size_t i = 0; i < size; i++) {
		const char digits[] = { text[2 * i], text[2 * i + 1], 0 };

		text[i] = strtol(digits, NULL, 16);
	}
	return size;
}

static void put_bytes(const void *bytes, size_t size)
{
	if (request->nlmsg_len + size > sizeof(request))
		errx(1, "the request is too long");
	memcpy(mnl_nlmsg_put_extra_header(request, size), bytes, size);
}

static void put_copies(long count)
{
	const char *start = mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN);
	size_t size = mnl_nlmsg_get_payload_len(request) - GENL_HDRLEN;

	while (--count > 0)
		put_bytes(start, size);
}

static void put_value(const struct attribute *attribute, char *value)
{
	if (attribute->form == U32)
		mnl_attr_put_u32(request, attribute->type, word_number(value));
	else if (attribute->form == U64)
		mnl_attr_put_u64(request, attribute->type, word_number(value));
	else if (attribute->form == STRING)
		mnl_attr_put_strz(request, attribute->type, strcmp(value, "-") ? value : "");
	else
		mnl_attr_put(request, attribute->type, unhex(value), value);
}

static char *next_word(char **rest)
{
	return strtok_r(NULL, " \t\n", rest);
}

/* Up to the end of the line or of the nest. */
static void put_words(char **rest)
{
	char *name, *value;
	struct nlattr *nest;

	while ((name = next_word(rest)) && *name != '}' && (value = next_word(rest))) {
		if (!strcmp(name, "raw")) {
			put_bytes(value, unhex(value));
		} else if (!strcmp(name, "times")) {
			put_copies(word_number(value));
		} else if (find_attribute(name)->form == NEST) {
			nest = mnl_attr_nest_start(request, find_attribute(name)->type);
			put_words(rest);
			mnl_attr_nest_end(request, nest);
		} else {
			put_value(find_attribute(name), value);
		}
	}
}

static void begin(int command, int flags)
{
	const struct genlmsghdr header = { .cmd = command, .version = HOOKCHAIN_FAMILY_VERSION };

	mnl_nlmsg_put_header(request);
	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	put_bytes(&header, sizeof(header));
}

static int receive(void)
{
	ssize_t size = mnl_socket_recvfrom(sock, reply, sizeof(reply));

	if (size < 0)
		err(1, "receiving");
	return size;
}

static int transact(void)
{
	if (mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		err(1, "sending");
	return receive();
}

static void apply(char *line)
{
	const struct nlmsgerr *answer = mnl_nlmsg_get_payload(reply);
	const struct nlattr *attr;
	const char *message = "";

	begin(HOOKCHAIN_CMD_APPLY, NLM_F_ACK);
	put_words(&line);
	transact();
	mnl_attr_for_each(attr, reply, sizeof(*answer))
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			message = mnl_attr_get_str(attr);
	printf("%s %s\n", strerrorname_np(-answer->error), message);
}

static void dump(int command, const char *meanwhile)
{
	const struct nlmsghdr *message = reply;
	int size, flags = 0;

	begin(command, NLM_F_DUMP);
	size = transact();
	if (system(meanwhile))
		errx(1, "'%s' failed", meanwhile);

	while (message->nlmsg_type == family) {
		flags |= message->nlmsg_flags;
		message = mnl_nlmsg_next(message, &size);
		if (size <= 0) {
			size = receive();
			message = reply;
		}
	}
	if (message->nlmsg_type != NLMSG_DONE)
		errx(1, "the request was refused");
	puts((flags | message->nlmsg_flags) & NLM_F_DUMP_INTR ? "interrupted" : "consistent");
}

static void open_socket(void)
{
	int on = 1, size = REQUEST_SIZE;

	sock = mnl_socket_open(NETLINK_GENERIC);
	if (!sock || mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(mnl_socket_get_fd(sock), SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)))
		err(1, "netlink");
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t size = 0;

	if (argc < 3 || argc != (strcmp(argv[2], "apply") ? 4 : 3))
		errx(1, "the usage is in rawreq.c");
	family = word_number(argv[1]);
	open_socket();

	if (argc == 4)
		dump(word_choice(argv[2], WORDS("pipeline-get", "standing-get")) ?
		     HOOKCHAIN_CMD_STANDING_GET : HOOKCHAIN_CMD_PIPELINE_GET, argv[3]);
	else
		while (getline(&line, &size, stdin) > 0)
			apply(line);
	free(line);
	return 0;
}
