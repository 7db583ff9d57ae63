#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Packets that the stock kernel lets past an nft egress chain by accident, and hookchain does not.
# modes: jit loop
#
# Each is routed out of eth0, whose egress chain drops everything.
#
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

setup_firewall()
{
	# shellcheck disable=SC2119
	setup
	forward
	add_nft eth0 egress firewall drop
}

leaks()
{
	follow to 10.0.0.2 at peer0 "$@"
	[ "${stories[*]}" = delivered ]
}

expect_leak_only_in_stock()
{
	case $HOOKCHAIN_KERNEL in
	# An ingress hook in any namespace hides some leaks, and earlier cases' hooks linger.
	stock | off) wait_until leaks "$@" ;;
	*) expect_story egress NETFILTER_DROP "$@" ;;
	esac
}

test_packet_from_netkit_meets_nft_egress()
{
	setup_firewall
	add_ns pod
	# The kernel names the peer nk0.
	ip -b - <<-END
	link add host up type netkit
	link set nk0 netns pod
	address add 10.0.1.1/24 dev host
	END
	ip -n pod -b - <<-END
	link set nk0 addrgenmode none up
	address add 10.0.1.2/24 dev nk0
	route add default dev nk0
	END
	expect_leak_only_in_stock from pod
}

test_packet_from_ingress_ifb_meets_nft_egress()
{
	setup_firewall
	add_peer 1
	ip link add shaper up type ifb
	add_filters eth1 ingress 'matchall action mirred egress redirect dev shaper'
	expect_leak_only_in_stock from peer1
}

test_packet_redirected_to_a_hookless_ingress_meets_nft_egress()
{
	setup_firewall
	add_peer 1
	mkprog 'turn redirect-ingress eth1'
	add_tcx eth1 egress turn
	expect_leak_only_in_stock via packet dev eth1 src 10.0.1.2 mac 02:00:0a:00:01:01
}

run_tests "$@"
