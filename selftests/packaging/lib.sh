# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests in this folder share. They run on the host, outside "make test", and each step
# needs the ones before it.

set -euo pipefail
# shellcheck source=scripts/lib.sh
. "${BASH_SOURCE[0]%/*}/../../scripts/lib.sh"

work=$cache/test-${0##*/}
export DIST=$work/dist
unset MAKEFLAGS MAKELEVEL KCONFIG

# Copies its input to the report, not to the step's log.
note()
{
	sed 's/^/# /' >&3
}

# run_steps FUNCTION...: each is one KTAP case, with a log in $work. The first failure ends the run.
run_steps()
{
	local step number=0 status

	rm -rf "$work"
	mkdir -p "$work"
	cd "$work"
	printf 'KTAP version 1\n1..%d\n' $#
	for step; do
		set +e
		(set -e; "$step") </dev/null 3>&1 &>"$step.log"
		status=$?
		set -e
		if ((status)); then
			tail -n 40 "$step.log" | sed 's/^/# /'
			echo "not ok $((++number)) $step"
			die "the logs are in $work"
		fi
		echo "ok $((++number)) $step"
	done
	rm -rf "$work"
}
