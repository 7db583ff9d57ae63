#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The scan that ends each boot of the debug kernel finds a leak.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# Clearing also hides what leaked before, so look for that first.
test_leak_is_found()
{
	local leaks=${0%/*}/tools/leaks

	"$leaks"
	refused 1 canceled insmod "$modules/selftests/features/leaker.ko"
	refused 1 'unreferenced object*size 256' "$leaks"
	echo clear >/sys/kernel/debug/kmemleak
}

run_tests "$@"
