// SPDX-License-Identifier: GPL-2.0
/* hold_queue: bind nfqueue 0, print a line, and give no verdict until killed. */
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/netfilter/nfnetlink_queue.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	struct nfqnl_msg_config_params params = { .copy_mode = NFQNL_COPY_META };
	struct nfqnl_msg_config_cmd command = { .command = NFQNL_CFG_CMD_BIND };
	struct mnl_socket *sock = mnl_socket_open(NETLINK_NETFILTER);
	char buf[1024] = {};
	struct nlmsghdr *msg;
	ssize_t size;

	msg = mnl_nlmsg_put_header(buf);
	msg->nlmsg_type = NFNL_SUBSYS_QUEUE << 8 | NFQNL_MSG_CONFIG;
	msg->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	mnl_nlmsg_put_extra_header(msg, sizeof(struct nfgenmsg));
	mnl_attr_put(msg, NFQA_CFG_CMD, sizeof(command), &command);
	mnl_attr_put(msg, NFQA_CFG_PARAMS, sizeof(params), &params);
	if (!sock || mnl_socket_sendto(sock, msg, msg->nlmsg_len) < 0)
		err(1, "sending");

	size = mnl_socket_recvfrom(sock, buf, sizeof(buf));
	if (size < 0 || mnl_cb_run(buf, size, 0, 0, NULL, NULL) < 0)
		err(1, "binding");

	dprintf(STDOUT_FILENO, "bound\n");
	return pause();
}
