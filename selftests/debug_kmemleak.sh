#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The scan that ends each boot of the debug kernel finds a leak.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_lost_memory_and_forgotten_programs_are_found()
{
	load_module "$modules/selftests/features/leaker.ko"
	mkprog forgotten
	refused 1 'unreferenced object*size 256*_forgotten' "${0%/*}/tools/leaks"
}

run_tests "$@"
