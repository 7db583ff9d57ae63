// SPDX-License-Identifier: GPL-2.0
/* tc and nft empty a filter or chain as soon as they have reported its end. A
 * packet that is still in an older pipeline would find it empty, and would miss
 * what was published to take its place: a new filter, or the closing of the
 * point. Such publications are noted here, and the report waits them out.
 */

#include <linux/rcupdate.h>

#include "core.h"

static unsigned long hookchain_drain_state;

/* Call after the publication. */
void hookchain_drain_note(void)
{
	lockdep_assert_held(&hookchain_mutex);

	WRITE_ONCE(hookchain_drain_state, get_state_synchronize_rcu());
}

/* Waits only if the last such publication is less than a grace period old. */
void hookchain_drain(void)
{
	lockdep_assert_not_held(&hookchain_mutex);

	cond_synchronize_rcu_expedited(READ_ONCE(hookchain_drain_state));
}
