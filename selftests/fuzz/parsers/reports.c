// SPDX-License-Identifier: GPL-2.0
/* All that hookctl makes of the kernel's replies, down to the summaries of traced packets. */
#include <stdio.h>

#include "parsers.h"

int try_input(const char *data, size_t size)
{
	static const char *const options[] = { "", "-s -d ", "-j ", "-j -s -d " };
	static const char *const commands[] = {
		"show", "show dev eth0 ingress", "check", "metrics", "monitor", "trace",
		"trace write file", "flush owner a dry-run", "save owner a", "restore -",
		"apply - confirm 1", "names entries", "names placements",
	};
	static const char policy[] = "attach dev eth0 ingress name a filter ip drop owner a\n"
				     "place dev e* egress bpf first\n";
	const unsigned char *choice = (const unsigned char *)data;
	char command[64];

	if (size < CHOICE_SIZE)
		return 0;
	snprintf(command, sizeof(command), "%s%s", options[choice[1] % MNL_ARRAY_SIZE(options)],
		 commands[choice[0] % MNL_ARRAY_SIZE(commands)]);
	kernel = (struct fake_kernel) {
		.replies = { data + CHOICE_SIZE, size - CHOICE_SIZE },
		.keeps_promises = true,
	};
	run_process(hookctl_main, command, (struct bytes) { policy, sizeof(policy) - 1 });
	return 0;
}
