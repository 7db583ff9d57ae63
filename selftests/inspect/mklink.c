// SPDX-License-Identifier: GPL-2.0
/*
 * mklink PROGRAM DEV ATTACH_TYPE PIN
 *
 * Attach a pinned program through a link, pin that, and print its id. ATTACH_TYPE is
 * libbpf's name for it, such as tcx_ingress, netkit_peer or xdp.
 */
#include <err.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

static int attach_type(const char *name)
{
	for (int type = 0; libbpf_bpf_attach_type_str(type); type++)
		if (!strcmp(libbpf_bpf_attach_type_str(type), name))
			return type;
	errx(1, "unknown attach type '%s'", name);
}

int main(int argc, char **argv)
{
	struct bpf_link_info info = {};
	unsigned int size = sizeof(info);
	int link;

	if (argc != 5)
		errx(1, "usage: mklink PROGRAM DEV ATTACH_TYPE PIN");
	link = bpf_link_create(bpf_obj_get(argv[1]), if_nametoindex(argv[2]), attach_type(argv[3]),
			       NULL);
	if (link < 0 || bpf_obj_pin(link, argv[4]) || bpf_obj_get_info_by_fd(link, &info, &size))
		err(1, "cannot make the link");
	printf("%u\n", info.id);
	return 0;
}
