// SPDX-License-Identifier: GPL-2.0
/*
 * fuzz-requests FIRST-SEED SEEDS JIT-SYSCTL PINNED-PROGRAM...
 *
 * Send this namespace's hookchain 100 random requests for each seed, with packets among them.
 * Print the message of each refusal and then the totals, or fail unless all of this holds:
 *
 * - a refusal has a message, and any offset lies within the request;
 * - only an accepted apply changes the dumps or makes events, and no change goes without one;
 * - a dry run ends as the same transaction then does;
 * - replies, events and trace records are as the spec says;
 * - flushing every owner leaves what was there at the start.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_packet.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "../tools/words.h"
#include "operation.h"

#define REQUESTS_PER_SEED	100

static struct nlmsghdr model[MESSAGE_SIZE / sizeof(struct nlmsghdr)];
static struct nlmsghdr request[MESSAGE_SIZE / sizeof(struct nlmsghdr)];

/* The requests go through @sock. @observer reads the state, and @listener the events. */
static struct hc_sock *sock, *observer, *listener;
static unsigned long seed, step, accepted, refused, changes, packets;
static __u64 state;
static int packet_fd;

void fault(const char *format, ...)
{
	va_list args;

	fprintf(stderr, "seed %lu, request %lu: ", seed, step);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	mnl_nlmsg_fprintf(stderr, request, request->nlmsg_len, GENL_HDRLEN);
	exit(1);
}

static struct hc_sock *open_socket(void)
{
	struct hc_sock *opened;

	errno = -hc_open(&opened);
	if (errno)
		err(1, "hookchain");
	return opened;
}

static int add_to_digest(const struct nlmsghdr *nlh, void *digest)
{
	check_message(nlh, digest);
	return 0;
}

static void read_all(__u8 cmd, struct digest *digest)
{
	__u32 buf[16];
	struct nlmsghdr *nlh = hc_put_header(buf, observer->family, cmd, NLM_F_DUMP);

	if (cmd == HOOKCHAIN_CMD_PIPELINE_GET)
		mnl_attr_put(nlh, HOOKCHAIN_A_WITH_DETAILS, 0, "");
	if (hc_request(observer, nlh, add_to_digest, digest))
		fault("a dump failed: %s", hc_error(observer));
}

static __u64 read_state(bool with_generations)
{
	struct digest digest = { .with_generations = with_generations };

	read_all(HOOKCHAIN_CMD_PIPELINE_GET, &digest);
	read_all(HOOKCHAIN_CMD_STANDING_GET, &digest);
	return digest.sum + digest.sites;
}

/* Only a change makes enough events to overflow the queue. */
static bool heard_of_change(void)
{
	const struct nlmsghdr *nlh;
	bool heard = false;
	int err;

	while ((err = hc_receive(listener, MSG_DONTWAIT, &nlh)) != -EAGAIN) {
		if (!err)
			check_message(nlh, &(struct digest){});
		heard |= err || hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_CHANGE);
	}
	return heard;
}

static int check_outcome(const struct nlmsghdr *nlh)
{
	size_t offset = nlh->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const char *why = hc_string(hc_attr(nlh, offset, NLMSGERR_ATTR_MSG));
	int err = *(const int *)mnl_nlmsg_get_payload(nlh);

	if (!err) {
		if (why)
			fault("it was accepted, and yet: %s", why);
		accepted++;
		return 0;
	}
	if (!why || !*why)
		fault("no message came with: %s", strerror(-err));
	if (hc_uint(hc_attr(nlh, offset, NLMSGERR_ATTR_OFFS)) >= request->nlmsg_len)
		fault("the offset is outside the request: %s", why);
	puts(why);
	refused++;
	return err;
}

/* Unlike hc_request(), this reads the records of a trace, and makes up no message. */
static int exchange(void)
{
	const struct nlmsghdr *nlh;
	int err;

	if (mnl_socket_sendto(sock->nl, request, request->nlmsg_len) < 0)
		fault("sending: %m");
	while (!(err = hc_receive(sock, MSG_DONTWAIT, &nlh)) && nlh->nlmsg_type == sock->family)
		check_message(nlh, &(struct digest){});
	if (err)
		fault("no answer: %s", strerror(-err));
	return check_outcome(nlh);
}

static int submit(const struct spec_message *message)
{
	__u32 len = request->nlmsg_len;
	__u64 before = state;
	bool heard;
	int err;

	hc_put_header(request, sock->family, message->cmd,
		      message->mode == SPEC_DUMP ? NLM_F_DUMP : NLM_F_ACK);
	request->nlmsg_len = len;
	err = exchange();

	state = read_state(true);
	heard = heard_of_change();
	if ((err || message->cmd != HOOKCHAIN_CMD_APPLY) && (heard || state != before))
		fault("%s made a change, and ended with: %s", message->name, strerror(-err));
	if (state != before && !heard)
		fault("no event told of the change");
	changes += heard;
	return err;
}

static void damage_bytes(void)
{
	unsigned char *payload = mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN);
	unsigned int size = request->nlmsg_len - HC_HEADER_LEN;

	if (chance(25))
		request->nlmsg_len -= below(size);
	else
		payload[below(size)] ^= 1 << below(8);
}

static void make_request(const struct spec_message *message)
{
	__u64 ops = message->request & 1ULL << HOOKCHAIN_A_OP;

	hc_put_header(model, 0, 0, 0);
	if (ops && chance(95)) {
		for (int count = ONE_OF(1, 1, 1, 1, 2, 2, 3, 6); count; count--)
			put_operation(model, observer);
		put_random(model, message->set, message->request & ~ops);
	} else {
		put_random(model, message->set, message->request);
	}

	hc_put_header(request, 0, 0, 0);
	if (chance(35))
		put_mutated(request, model, message->set);
	else
		memcpy(request, model, model->nlmsg_len);
	if (chance(6))
		damage_bytes();
}

static void send_request(void)
{
	const struct spec_message *apply = find_message(HOOKCHAIN_CMD_APPLY), *message;
	int predicted, err;

	do
		message = chance(65) ? apply : random_message();
	while (message->mode == SPEC_EVENT);

	make_request(message);
	predicted = submit(message);
	if (message->cmd != HOOKCHAIN_CMD_DRY_RUN)
		return;
	err = submit(apply);
	if (err != predicted)
		fault("the dry run ended with %d, and the transaction with %d", predicted, err);
}

/* A broadcast, with up to two VLAN tags. It may well be dropped. */
static void send_packet(void)
{
	struct sockaddr_ll to = { AF_PACKET, .sll_ifindex = random_device()->if_index };
	unsigned char frame[80] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2 }, *type = frame + 12;
	int bypass = chance(20);

	for (int tags = ONE_OF(0, 0, 1, 2); tags; tags--, type += 4)
		type[0] = 0x81;
	type[0] = 0x08;
	type[2] = 0x45;
	setsockopt(packet_fd, SOL_PACKET, PACKET_QDISC_BYPASS, &bypass, sizeof(bypass));
	sendto(packet_fd, frame, between(14, sizeof(frame)), 0, (struct sockaddr *)&to, sizeof(to));
	packets++;
}

/* Writing the sysctl returns once there is generated code. */
static void settle(const char *sysctl)
{
	int fd = open(sysctl, O_RDWR);
	char setting;

	if (fd < 0 || read(fd, &setting, 1) != 1 || pwrite(fd, &setting, 1, 0) != 1)
		err(1, "%s", sysctl);
	close(fd);
}

static void add_flush(struct hc_txn *txn, const struct hc_terms *terms)
{
	const struct hc_op op = { .action = HOOKCHAIN_ACTION_FLUSH, .owner = terms->owner };

	if (op.owner && hc_txn_add(txn, &op, sizeof(op)))
		fault("no room for a flush");
}

static void flush_owners(struct hc_list *list)
{
	struct hc_txn *txn = hc_txn_new();

	for (const struct hc_pipeline *at = hc_list_first(list); at; at = at->next) {
		for (const struct hc_entry *entry = at->entries; entry; entry = entry->next)
			add_flush(txn, entry->terms);
		for (const struct hc_placement *line = at->placements; line; line = line->next)
			add_flush(txn, line->terms);
	}
	if (hc_commit(observer, txn, 0))
		fault("a flush failed: %s", hc_error(observer));
	hc_txn_free(txn);
	hc_list_free(list);
}

/* A placement can hide an entry's owner, hence the second pass. */
static void flush_all(void)
{
	struct hc_list *list;

	for (int pass = 0; pass < 3; pass++) {
		if (pass ? hc_get_pipelines(observer, NULL, HC_ANY_POINT, 0, &list) :
			   hc_get_standing(observer, &list))
			fault("a dump failed: %s", hc_error(observer));
		flush_owners(list);
	}
}

static void run_seed(const char *sysctl)
{
	__u64 start = read_state(false);

	random_state = seed;
	operations_begin();
	sock = open_socket();
	heard_of_change();
	state = read_state(true);
	for (step = 1; step <= REQUESTS_PER_SEED; step++) {
		send_request();
		send_packet();
	}
	settle(sysctl);
	for (int i = 0; i < REQUESTS_PER_SEED / 4; i++)
		send_packet();

	hc_close(sock);
	flush_all();
	if (read_state(false) != start)
		fault("flushing did not bring back the state at the start");
}

int main(int argc, char **argv)
{
	unsigned long first, seeds;

	if (argc < 5)
		errx(1, "the usage is in requests.c");
	first = word_number(argv[1]);
	seeds = word_number(argv[2]);
	operations_load(argv + 4);
	observer = open_socket();
	listener = open_socket();
	packet_fd = socket(AF_PACKET, SOCK_RAW, 0);
	if (packet_fd < 0 || hc_listen(listener))
		err(1, "opening the sockets");

	for (seed = first; seed < first + seeds; seed++)
		run_seed(argv[3]);
	printf("%lu requests: %lu accepted, %lu refused, %lu made a change; %lu packets\n",
	       accepted + refused, accepted, refused, changes, packets);
	return 0;
}
