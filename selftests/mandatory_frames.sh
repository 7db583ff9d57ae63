#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Frames that try to pass a mandatory egress entry unread: mislabelled, changed late, or sent round.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# add_guards PORT: mandatory entries that drop the three ports after PORT. All four become $ports.
add_guards()
{
	local rule="ip_proto udp dst_port $(($1 + 1)) action drop"

	ports=$1,$(($1 + 1)),$(($1 + 2)),$(($1 + 3))
	add_filters eth0 egress "protocol ip flower $rule" \
		"protocol 802.1q flower vlan_ethtype ip $rule"
	add_nft eth0 egress firewall "ip daddr 10.0.0.2 udp dport $(($1 + 2)) drop"
	change egress "attach filter 'udp port $(($1 + 3))' drop" 'place '{tc,nft}' mandatory'
}

# expect_guarded WORD...
expect_guarded()
{
	expect_passed egress '1 0 0 0' "$ports" "$@"
}

test_rules_match_a_raw_sockets_frame_whatever_it_claims()
{
	local via

	add_peer 0
	add_guards 9000
	for via in packet bypass xdp; do
		expect_guarded via $via claim 0x88b5
		expect_guarded via $via vlan 0
		expect_guarded via $via vlan 0 claim 0x0800
	done
}

test_rules_match_xdps_frames()
{
	add_peer 0 1
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	ip link set eth1 "$1" pinned "$bpf/steer"
	add_guards "$xdp_devmap"
	expect_guarded from peer1 via packet
	expect_guarded from peer1 via packet vlan 0
}
variants test_rules_match_xdps_frames xdpdrv xdpgeneric

test_rules_match_on_a_device_with_no_link_header()
{
	local frame=(dev raw0 to 10.0.0.2 ethertype 0 claim 0x88b5)

	ip -b - <<<$'tuntap add raw0 mode tun\nlink set raw0 up'
	add_nft raw0 egress firewall 'ip daddr 10.0.0.2 drop'
	change_on raw0 egress 'place nft mandatory'
	send_raw "${frame[@]}" via packet 'then' "${frame[@]}" via bypass
	look egress raw0
	expect "${counts[nft:netdev/t/firewall]}" '2 0 0 2 0 0'
}

# setup_tampering: the peer logs how each long frame ends. guard_tail forbids 0xffff there.
setup_tampering()
{
	setup
	set_drop_tracing 0
	load_xmit
	peer_tc tail_skb
	ip link add upper up link eth0 type macvlan
}

guard_tail()
{
	change egress "attach filter 'udp[206:2] = 0xffff' drop"
}

test_checksum_offload_cannot_change_a_frame_after_its_verdict()
{
	local frame=(via packet size 200 tamper checksum tap eth0)

	setup_tampering
	ethtool -K eth0 tx off >/dev/null
	expect_story egress 'ffff delivered' "${frame[@]}" dev "$1"
	guard_tail
	expect_passed egress 0 9000 "${frame[@]}" dev "$1"
}

# expect_queued_tail DEV TAIL: of a frame that its sender changes while it waits in eth0's qdisc.
expect_queued_tail()
{
	hold_queue eth0
	send egress via packet size 200 tamper ring dev "$1"
	release_queue eth0
	expect_story egress "$2 delivered"
}

test_transmit_ring_cannot_change_a_frame_after_its_verdict()
{
	setup_tampering
	expect_queued_tail "$1" ffff
	guard_tail
	expect_queued_tail "$1" 0000
}
variants test_checksum_offload_cannot_change_a_frame_after_its_verdict eth0 upper
variants test_transmit_ring_cannot_change_a_frame_after_its_verdict eth0 upper

# The pod's filter matches only before the trip, so the packet keeps what ifb leaves in it.
test_trip_through_a_pods_ifb_skips_nothing_on_the_host()
{
	add_peer 0
	add_ns pod
	ip -b - <<<$'link add host up type netkit\nlink set nk0 netns pod'
	ip -n pod -b - <<-END
	link set nk0 addrgenmode none up
	link add shaper up type ifb
	END
	tc -n pod -b - <<-END
	qdisc add dev nk0 clsact
	filter add dev nk0 egress handle 1 fw action skbedit mark 2 \
		action mirred egress redirect dev shaper
	END
	mkprog 'out redirect eth0 netkit host'
	add_guards 9000
	expect_guarded from pod via packet dev nk0 mark 1 tap eth0
	expect_match "$(ip -n pod -s link show shaper)" '*RX:*256 * 4 *TX:*'
}

# ways.sh has the other order.
test_xdp_tx_meets_a_guard_that_was_there_before_the_program()
{
	hookctl attach dev eth0 "$1" filter 'port 20001' drop standing
	add_peer 0
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	if [ "$2" = bond0 ]; then
		ip -b - <<-END
		link add bond0 up type bond mode active-backup
		link set bond0 xdpdrv pinned $bpf/steer
		link set eth0 down
		link set eth0 master bond0
		END
		wait_link eth0
		ip -n peer0 link show eth0 >/dev/null
	else
		ip link set eth0 xdpdrv pinned "$bpf/steer"
	fi
	expect_passed egress '1 0' 20000,20001 from peer0 via packet
}
variants test_xdp_tx_meets_a_guard_that_was_there_before_the_program 'egress eth0' 'xmit eth0' \
	'egress bond0'

# setup_bond DEV [WORD...]: eth0 is the slave of bond0, and DEV sends frames back with XDP_TX.
setup_bond()
{
	add_peer 0
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	ip -b - >/dev/null <<-END
	link add bond0 ${*:2} type bond mode active-backup
	link set eth0 down
	link set eth0 master bond0
	link set $1 xdpdrv pinned $bpf/steer
	link show eth0
	END
	ip -n peer0 link show eth0 >/dev/null
}

test_xdp_tx_on_a_bond_meets_the_entries_of_bond_and_slave()
{
	local dev point

	setup_bond bond0 up
	for dev in bond0 eth0; do
		for point in egress xmit; do
			change_on $dev $point "attach name guard filter 'port $((xdp_tx + 1))' drop"
			expect_passed egress '1 0' "$xdp_tx,$((xdp_tx + 1))" from peer0 via packet
			look $point $dev
			expect "${counts[bpf:guard]}" '2 1 0 1 0 0' "$dev $point"
			change_on $dev $point 'detach name guard'
		done
	done
}

# A bond picks the slave for XDP_TX, and drops while it is down, only if some bond has a program.
test_guard_leaves_xdp_tx_on_other_devices_alone()
{
	setup_bond eth0
	printf 'link %s\n' 'add other type veth' "set other xdpdrv pinned $bpf/steer" | ip -b -
	expect_passed egress 1 "$xdp_tx" from peer0 via packet
	change_on other egress 'attach filter udp drop'
	expect_passed egress 1 "$xdp_tx" from peer0 via packet
}

run_tests "$@"
