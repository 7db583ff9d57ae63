#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Entries of kind bpf: their verdicts, what their ok skips, and the paths that they are on.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_each_verdict_is_carried_out()
{
	local dropped=HOOKCHAIN_ENTRY

	[ "$1" = ingress ] || dropped+=' ENOBUFS'
	setup 'sink log name' 'judge redirect sink digit 1 cont,ok,drop,redirect' 'next log name'
	add_bpf "$1" judge next
	expect_story "$1" 'next delivered' port 9000
	expect_story "$1" delivered port 9001
	expect_story "$1" "$dropped" port 9002
	expect_story "$1" sink port 9003
}

test_ok_skips_only_its_owners_later_entries()
{
	local legacy='x tc nft'

	[ "$1" = ingress ] || legacy='nft x tc'
	setup_kinds 'pass port 9001 ok' 'own log name' 'tcx_ok port 9002 ok' 'tc_ok port 9003 ok'
	add_kind "$1" tcx tc nft
	add_tcx eth0 "$1" tcx_ok
	add_tc eth0 "$1" 2 tc_ok
	add_bpf "$1" 'pass first owner A' 'b owner B' 'own owner A'
	expect_story "$1" "$legacy b own delivered" port 9000
	expect_story "$1" "$legacy b delivered" port 9001
	expect_story "$1" "${legacy/ tc/} b own delivered" port 9002
	expect_story "$1" "$legacy b own delivered" port 9003
}

test_mandatory_entry_yields_only_to_its_owners_mandatory_ok()
{
	setup 'pass ok'
	change "$1" \
		"attach name stranger filter 'udp port 9001' ok owner B on-ok skip all" \
		"attach name allow filter 'udp port 9002' ok owner A" \
		'attach name deny filter udp drop owner A' \
		"attach pinned $bpf/pass before bpf:deny owner A on-ok skip all"
	expect_passed "$1" '0 0 1' 9000,9001,9002
	change "$1" 'replace name deny filter udp drop owner A optional'
	expect_passed "$1" '1 1 1' 9000,9001,9002
}

test_redirect_does_not_skip_nft_egress()
{
	setup 'sink log name' 'nft log name' 'turn port 9001 redirect sink' 'x redirect sink'
	add_nft sink egress target 'dup to nft'
	add_tcx eth0 "$1" x
	add_bpf "$1" 'turn first'
	expect_story "$1" sink port 9000
	expect_story "$1" 'nft sink' port 9001
}
each_direction test_each_verdict_is_carried_out test_ok_skips_only_its_owners_later_entries \
	test_mandatory_entry_yields_only_to_its_owners_mandatory_ok \
	test_redirect_does_not_skip_nft_egress

test_redirect_reaches_an_ingress_or_a_peer()
{
	setup 'b log name' 'far log name' 'turn port 9001 redirect-ingress eth0' \
		'hop port 9002 redirect-peer eth0'
	add_peer 1
	add_bpf ingress b
	hookctl -n peer0 attach dev eth0 ingress pinned "$bpf/far"
	printf 'attach dev eth1 ingress pinned %s\n' "$bpf/turn" "$bpf/hop" | hookctl -b -
	expect_story ingress 'b delivered' from peer1 port 9001 via packet mac 02:00:0a:00:00:01
	expect_story egress 'far delivered' from peer1 port 9002
}

test_frames_that_skip_the_qdisc_are_met()
{
	setup_kinds 'guard port 9001 drop'
	add_kind egress tcx tc nft bpf
	add_bpf egress guard
	change egress "attach filter 'udp port 9002' drop"
	expect_story egress 'nft b delivered' via bypass
	expect_story egress 'b delivered' via xdp
	expect_passed egress '0 0' 9001,9002 via bypass
	expect_passed egress '0 0' 9001,9002 via xdp
	look egress
	expect "${counts[tcx:x]}, ${counts[bpf:guard]}" '0 0 0 0 0 4, 4 2 0 2 0 0'
}

setup_ifb()
{
	ip link add shaper up type ifb
	setup 'a log name' 'ifb log name' 'z log name' "$@"
	hookctl attach dev shaper egress pinned "$bpf/ifb"
}

test_entries_around_a_trip_through_ifb_meet_the_packet_once()
{
	setup_ifb
	add_filters eth0 "$1" 'matchall action mirred egress redirect dev shaper'
	add_bpf "$1" 'a first'
	expect_story "$1" 'a ifb delivered'
	add_bpf "$1" z
	expect_story "$1" 'a ifb z delivered'
	change "$1" 'detach name a'
	expect_story "$1" 'ifb z delivered'
	look "$1"
	expect "${counts[bpf:z]}" '2 2 0 0 0 0'
}
each_direction test_entries_around_a_trip_through_ifb_meet_the_packet_once

test_entry_that_redirects_to_ifb_meets_the_packet_once()
{
	setup_ifb 'turn log name redirect shaper' 'back port 9001 redirect eth0'
	add_bpf ingress a turn z
	expect_story ingress 'a turn ifb z delivered'

	# ifb hands a packet back to the device that received it, so this one makes a U-turn.
	add_tcx eth0 ingress back
	add_bpf egress a turn z
	expect_story egress 'a turn ifb z delivered' from peer0 via packet port 9001
}

test_trip_through_ifb_on_egress_skips_nothing_at_the_peer()
{
	setup_ifb 'far log name' 'turn redirect shaper' 'back redirect eth0'
	peer_tc far
	add_tcx eth0 ingress back
	add_bpf egress turn
	expect_story egress 'ifb far delivered' from peer0 via packet
}

test_root_qdiscs_filter_sends_a_packet_through_ifb_once()
{
	setup_ifb
	tc -b - <<-END
	qdisc add dev eth0 root handle 1: prio
	filter add dev eth0 parent 1: matchall action mirred egress redirect dev shaper
	END
	add_bpf egress a
	# Here mirred sends a clone, and the qdisc drops the original.
	expect_story egress 'a ifb QDISC_DROP delivered'
}

test_frame_sent_past_the_qdisc_meets_nft_on_the_lower_device()
{
	add_peer 0
	ip link add link eth0 name vlan5 up type vlan id 5
	add_nft eth0 egress lower
	hookctl attach dev vlan5 egress filter 'port 1' drop
	send egress dev vlan5 via bypass
	expect "$(nft_runs lower)" 1
}

run_tests "$@"
