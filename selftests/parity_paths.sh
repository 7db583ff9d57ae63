#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which hooks a packet meets on each path through the stack.
# modes: jit loop
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# setup_all [PROGRAM...]: one hook of each kind on both points of eth0, logging x, tc and nft.
setup_all()
{
	setup 'x log name' 'tc log name' 'nft log name' "$@"
	both_tcx x
	both_tc add "pref 1 $(da tc)"
	both_nft 'dup to nft; udp dport 9009 drop'
}

# By port: 9001 tcx, 9002 cls_bpf, 9003 mirred, 9004 nft.
redirect_by_port()
{
	mkprog "by_tcx port 9001 redirect $1" "by_tc port 9002 redirect $1"
	both_tcx by_tcx
	both_tc add "pref 2 $(da by_tc)" \
		"pref 3 u32 match ip dport 9003 0xffff action mirred egress redirect dev $1"
	both_nft "udp dport 9004 fwd to $1"
}

test_redirect_by_tcx_or_tc_skips_nft_egress()
{
	local port

	setup 'sink log name' 'x log name' 'nft log name'
	add_tcx sink egress x
	add_nft sink egress target 'dup to nft'
	redirect_by_port sink
	for port in 9001 9002 9003; do
		expect_both 'x sink' port $port
	done
	expect_both 'nft x sink' port 9004
}

test_redirect_into_a_hookless_vlan_meets_nft_below_it()
{
	local port

	setup 'sink log name' 'nft log name'
	ip link add vlan up link sink type vlan id 7
	add_nft sink egress below 'dup to nft'
	redirect_by_port vlan
	for port in 9001 9002 9003 9004; do
		expect_both 'nft sink' port $port
	done
}

test_mirror_skips_nft_egress_and_the_original_goes_on()
{
	setup_all 'sink log name'
	add_nft sink egress target drop
	both_tc add 'pref 2 matchall action mirred egress mirror dev sink continue' \
		"pref 3 $(da tc)"
	expect_story ingress 'x tc sink tc nft delivered'
	expect_story egress 'nft x tc sink tc delivered'
}

test_redirect_to_ingress_meets_every_hook_there()
{
	setup_all 'turn port 9001 redirect-ingress eth0'
	add_peer 1
	add_tcx eth1 ingress turn
	add_filters eth1 ingress 'matchall action mirred ingress redirect dev eth0'
	expect_story ingress 'x tc nft delivered' from peer1 port 9001 \
		via packet mac 02:00:0a:00:00:01
	expect_story ingress 'x tc nft delivered' from peer1 port 9002
}

test_redirect_peer_starts_another_round_at_the_peer()
{
	setup_all 'by_tcx port 9001 redirect-peer eth0' 'by_tc redirect-peer eth0' \
		'far log ethertype'
	add_peer 1
	peer_tc far
	in_ns peer0 nft 'table netdev t { chain c {
		type filter hook ingress device eth0 priority 0; udp dport 9003 drop; }; }'
	add_tcx eth1 ingress by_tcx
	add_tc eth1 ingress 1 by_tc
	add_nft eth1 ingress passed drop
	expect_story egress 'far=0800 delivered' from peer1 port 9001
	expect_story egress 'far=0800 delivered' from peer1 port 9002
	expect_story egress 'far=0800 NETFILTER_DROP' from peer1 port 9003
	# It works only on ingress.
	add_tcx eth0 egress by_tcx
	expect_story egress 'nft x NOT_SPECIFIED' port 9001
}

test_ok_on_ingress_skips_nothing_on_egress()
{
	setup_all 'by_tcx port 9001 ok' 'by_tc ok'
	add_peer 1
	forward
	add_tcx eth1 ingress by_tcx
	add_tc eth1 ingress 1 by_tc
	expect_story egress 'nft x tc delivered' from peer1 port 9001
	expect_story egress 'nft x tc delivered' from peer1 port 9002
}

test_stacked_devices_each_run_their_hooks()
{
	setup_all 'upper log name ok'
	add_vlan
	add_tcx vlan ingress upper
	add_tcx vlan egress upper
	expect_story ingress 'x tc nft upper delivered' via packet vlan 7
	expect_story egress 'upper nft x tc delivered' to 10.0.7.2
}

test_packet_sockets_meet_the_hooks_of_their_path()
{
	setup_all 'sink log name'
	both_nft 'udp dport 9001 fwd to sink'
	expect_story egress 'nft x tc delivered' via packet
	expect_story egress 'nft NETFILTER_DROP ENOBUFS' via packet port 9009
	expect_story egress 'nft sink' via packet port 9001
	expect_story egress 'nft delivered' via bypass
	expect_story egress 'nft NETFILTER_DROP ENOBUFS' via bypass port 9009
	expect_story egress 'nft sink ENOBUFS' via bypass port 9001
	expect_story egress delivered via xdp port 9009
	expect "$(qdisc_counters eth0)" '1 0'
}

test_tap_sees_ingress_before_any_hook()
{
	setup 'x port 9001 drop' 'tc port 9002 drop'
	add_nft eth0 ingress guard drop
	expect_story ingress 'NETFILTER_DROP delivered' tap eth0
	add_tcx eth0 ingress x
	add_tc eth0 ingress 1 tc
	expect_story ingress 'TC_INGRESS delivered' tap eth0 port 9001
	expect_story ingress 'TC_INGRESS delivered' tap eth0 port 9002
}

# A tap served late is the packet's last taker. Served early, it leaves the packet with none.
test_empty_clsact_serves_the_tap_early()
{
	local unknown=(via packet ethertype 0x88b5 tap eth0)

	setup
	expect_story ingress delivered "${unknown[@]}"
	both_tc add
	expect_story ingress 'UNHANDLED_PROTO delivered' "${unknown[@]}"
}

test_return_from_ifb_does_not_loop()
{
	setup_all 'ifb log name' 'later log name'
	ip link add shaper up type ifb
	add_tc shaper egress 1 ifb
	both_tc add 'pref 2 matchall action mirred egress redirect dev shaper' "pref 3 $(da later)"
	expect_story ingress 'x tc ifb delivered'
	# On egress the hooks run again, as far as the first action, which then counts as ok.
	expect_story egress 'nft x tc ifb x tc delivered'
}

test_only_tcx_survives_a_namespace_move()
{
	setup_all
	nft 'table inet t { chain c {
		type filter hook ingress device eth0 priority 0; policy drop; }; }'
	add_ns away
	ip link set eth0 netns away
	# "link show" makes the kernel handle the pending link event.
	ip -n away -b - >/dev/null <<-END
	link set eth0 up
	address add 10.0.0.1/24 dev eth0
	neighbour add 10.0.0.2 lladdr 02:00:0a:00:00:02 dev eth0
	link show eth0
	END
	ip -n peer0 neighbour replace 10.0.0.1 lladdr 02:00:0a:00:00:01 dev eth0
	ip -n peer0 link show eth0 >/dev/null
	expect_story ingress 'x delivered' at away
	expect_story egress 'x delivered' from away
}

run_tests "$@"
