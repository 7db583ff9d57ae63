// SPDX-License-Identifier: GPL-2.0
/* hookctl monitor: a line for each event, until the process is killed. */
#include <errno.h>

#include "hookctl.h"

void do_monitor(char **words)
{
	if (words[1])
		unexpected(words + 1, NULL);
	if (hc_listen(connection()))
		fail(REFUSED, "%s", hc_error(connection()));

	for (;;) {
		const struct hc_event *event;
		int err = hc_next_event(connection(), &event);

		if (!err)
			printer()->event(event);
		else if (err == -ENOBUFS)
			printer()->lost();
		else if (err != -EINTR)
			fail(REFUSED, "%s", hc_error(connection()));
		flush_output();
		scratch_free();
	}
}
