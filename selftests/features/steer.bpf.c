// SPDX-License-Identifier: GPL-2.0
/* An XDP program that sends frames on. The port is 100 times an enum steer, plus an ifindex. */
#include "frame.h"

enum steer { STEER_TX = 200, STEER_REDIRECT, STEER_DEVMAP, STEER_BROADCAST };

struct {
	__uint(type, BPF_MAP_TYPE_DEVMAP);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} devices SEC(".maps");

SEC("xdp.frags")
int steer(struct xdp_md *ctx)
{
	__u32 port = port_of(ctx);

	switch (port / 100) {
	case STEER_TX:
		return XDP_TX;
	case STEER_REDIRECT:
		return bpf_redirect(port % 100, 0);
	case STEER_DEVMAP:
		return bpf_redirect_map(&devices, 0, 0);
	case STEER_BROADCAST:
		return bpf_redirect_map(&devices, 0, BPF_F_BROADCAST);
	default:
		return XDP_PASS;
	}
}

char LICENSE[] SEC("license") = "GPL";
