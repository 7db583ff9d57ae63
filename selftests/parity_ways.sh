#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which ways of sending get past an egress policy that is not mandatory.
# modes: jit loop
# shellcheck source=selftests/features/ways.sh
. "$(dirname "$0")/features/ways.sh"

test_each_kind_misses_the_ways_that_it_misses_in_stock()
{
	local kind

	setup_ways
	measure 'no policy' all
	for kind in tcx tc nft; do
		"guard_$kind" drop
		measure $kind $kind
		"unguard_$kind"
	done
	print_table "Frames, out of $frames, that pass a drop on egress"
}

test_bypass_flags_take_no_room_in_the_skb()
{
	# shellcheck disable=SC2119
	setup
	bpftool prog load "$objects/skb_size.bpf.o" "$bpf/skb_size"
	add_tcx eth0 ingress skb_size
	expect_story ingress 'size=224 delivered'
}

run_tests "$@"
