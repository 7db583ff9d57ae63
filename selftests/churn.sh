#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every kind of change races every other, under traffic on all CPUs: see stress/churn.c.
# SEED picks the changes, and DURATION is in seconds.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_invariants_hold()
{
	defer unload_module placed_hook
	defer unload_module plain_hook
	unshare --net sh -c "echo 1 >$no_ipv6; exec churn ${SEED:-1} ${DURATION:-60}"
	wait_until programs_are_gone '@(c[0-9]|doomed|guard|witness)'
}

declare -A complaints=(
	[leak]='a packet passed a mandatory drop'
	[loss]='a packet was lost'
	[counter]='counters do not add up'
	[tcx]='show disagrees with tcx '
	[tc]='show disagrees with tc '
	[nft]='show disagrees with nft '
)

test_planted_fault_is_caught()
{
	refused 1 "${complaints[$1]}" churn 1 0 "$1"
}
variants test_planted_fault_is_caught leak loss counter tcx tc nft

run_tests "$@"
