#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nothing is leaked by changes of every sort, nor by the tests that ran before.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

kmemleak=/sys/kernel/debug/kmemleak

# The namespace, and all that is in it, goes when the case ends.
test_changes_of_every_sort_are_made()
{
	setup_kinds
	add_kind ingress tcx tc nft bpf
	load_module "$sample_module"
	printf 'filter add dev eth0 ingress pref %s matchall action continue\n' {2..70} | tc -b -
	hookctl apply - <<-END
	attach dev * egress name all filter ip ok after tc:1/*
	replace dev eth0 ingress name b filter udp ok before nft:*/t/*
	place dev eth* ingress tc:5/* required protected owner A
	END
	refused 2 cycle place ingress 'nft before bpf'
	hookctl flush owner A dry-run >/dev/null
	send ingress
	hookctl flush owner A
	ip link set eth0 name renamed
	ip link set renamed netns peer0
}

# An object is reported once it is five seconds old and two scans have found it unchanged.
test_scan_finds_nothing()
{
	local old=$((SECONDS + 6))

	wait_until programs_are_gone '@(x|tc|b)'
	echo scan >$kmemleak
	while ((SECONDS <= old)); do
		echo scan >$kmemleak
	done
	echo scan >$kmemleak
	expect "$(<$kmemleak)" ''
}

run_tests "$@"
