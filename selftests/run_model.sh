#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The C loop and generated code do what a model says, for random entries and options: see
# stress/runmodel.c. FIRST_SEED and SEEDS choose the cases.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_loop_and_generated_code_agree_with_the_model()
{
	local totals some='[1-9]*([0-9])'

	defer unload_module "$sample_module"
	runmodel "${FIRST_SEED:-1}" "${SEEDS:-20}" | tee "$tmp/totals"
	((${SEEDS:-20} >= 20)) || return 0

	totals=$(<"$tmp/totals")
	expect_match "$totals" "*: $some cont, $some ok, $some drop, $some taken, $some skipped*"
	[[ $totals != *missed* ]] || fail 'a wrong model passes too'
}

run_tests "$@"
