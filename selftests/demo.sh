#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The demo counts each packet where it is dropped, and the README shows its real output.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_demo_counts_packets_where_they_are_dropped()
{
	samples/demo/run >"$tmp/output"
	expect "$(pipeline eth0 egress '[.entries[] | [.kind, .stats.seen, .stats.drop]]')" \
		'[["nft",163,10],["tcx",153,3],["bpf",150,20],["tc",130,30]]'

	# Ids depend on what ran before.
	table() { sed -n '/^ *eth0 egress/,+5 { s/^ *\([0-9]\+\|ID\)\? *//; s/  */ /g; p }' "$1"; }
	expect "$(table README.md)" "$(table "$tmp/output")"
}

run_tests "$@"
