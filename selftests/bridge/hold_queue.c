// SPDX-License-Identifier: GPL-2.0
/* hold_queue: bind nfqueue 0 and print a line. At each SIGUSR1, accept all that waits. */
#include <endian.h>
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink_queue.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct nlmsghdr *begin(void *buf, int type, int flags)
{
	struct nlmsghdr *msg = mnl_nlmsg_put_header(buf);

	msg->nlmsg_type = NFNL_SUBSYS_QUEUE << 8 | type;
	msg->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_nlmsg_put_extra_header(msg, sizeof(struct nfgenmsg));

	return msg;
}

static void request(struct mnl_socket *sock, const struct nlmsghdr *msg)
{
	if (!sock || mnl_socket_sendto(sock, msg, msg->nlmsg_len) < 0)
		err(1, "sending");
}

int main(void)
{
	struct nfqnl_msg_verdict_hdr verdict = { htobe32(NF_ACCEPT), htobe32(INT32_MAX) };
	struct nfqnl_msg_config_params params = { .copy_mode = NFQNL_COPY_META };
	struct nfqnl_msg_config_cmd command = { .command = NFQNL_CFG_CMD_BIND };
	struct mnl_socket *sock = mnl_socket_open(NETLINK_NETFILTER);
	char buf[1024] = {};
	struct nlmsghdr *msg;
	sigset_t release;
	ssize_t size;

	sigemptyset(&release);
	sigaddset(&release, SIGUSR1);
	sigprocmask(SIG_BLOCK, &release, NULL);

	msg = begin(buf, NFQNL_MSG_CONFIG, NLM_F_ACK);
	mnl_attr_put(msg, NFQA_CFG_CMD, sizeof(command), &command);
	mnl_attr_put(msg, NFQA_CFG_PARAMS, sizeof(params), &params);
	request(sock, msg);
	size = mnl_socket_recvfrom(sock, buf, sizeof(buf));
	if (size < 0 || mnl_cb_run(buf, size, 0, 0, NULL, NULL) < 0)
		err(1, "binding");
	dprintf(STDOUT_FILENO, "bound\n");

	msg = begin(buf, NFQNL_MSG_VERDICT_BATCH, 0);
	mnl_attr_put(msg, NFQA_VERDICT_HDR, sizeof(verdict), &verdict);
	while (sigwaitinfo(&release, NULL) > 0)
		request(sock, msg);

	return 1;
}
