#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl on a kernel without hookchain.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

test_commands_say_that_the_kernel_lacks_hookchain()
{
	local why='this kernel has no hookchain'

	refused 2 "$why" hookctl show
	refused 2 "$why" hookctl monitor
	refused 2 "$why" hookctl attach dev lo ingress obj "$verdicts" prog drop
	refused 2 "$why" hookctl apply - dry-run <<<'place dev lo ingress tc first'
}

test_help_and_syntax_errors_need_no_hookchain()
{
	expect_match "$(hookctl attach help)" 'Usage: hookctl attach *'
	refused 1 "not 'sideways'" hookctl show dev lo sideways
}

run_tests "$@"
