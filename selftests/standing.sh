#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lines for a name or a pattern follow devices as they come, go, move and are renamed.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

wan_mac=02:00:00:00:00:99

# A macvlan on eth0 takes the frames for $wan_mac, and can go without taking the peer with it.
add_wan()
{
	ip link add "$1" link eth0 address $wan_mac "${@:2}" type macvlan
}

flood_wan()
{
	start_traffic 1 ingress via packet mac $wan_mac
}

expect_wan_passes()
{
	expect_passed ingress "$1" 9000 via packet mac $wan_mac
}

test_policy_for_an_absent_device_meets_its_first_packet()
{
	add_peer 0
	hookctl attach dev wan0 ingress name policy filter udp drop standing
	flood_wan
	for _ in 1 2; do
		add_wan wan0 up
		wait_until has_dropped bpf:policy ingress wan0
		ip link del wan0
	done
	add_wan other
	ip link set other name wan0 up
	wait_until has_dropped bpf:policy ingress wan0
	expect_no_leak
	hookctl detach dev wan0 ingress name policy standing
	expect_wan_passes 1
}

test_device_that_is_renamed_while_up_changes_its_lines()
{
	add_peer 0
	hookctl -b - <<-END
	attach dev wan0 ingress name wan filter udp drop standing
	attach dev dmz* ingress name dmz filter udp drop
	END
	add_wan other up
	hookctl attach dev other ingress name own filter tcp drop
	expect_wan_passes 1
	ip link set other name wan0
	expect_listed ingress 'bpf:own bpf:wan' wan0
	flood_wan
	for _ in {1..10}; do
		printf 'link set %s name %s\n' wan0 dmz0 dmz0 dmz1 dmz1 wan0
	done | ip -b -
	wait_until has_dropped bpf:wan ingress wan0
	expect_no_leak
	ip link set wan0 name other
	expect_listed ingress bpf:own other
	expect_wan_passes 1
}

test_lines_belong_to_the_namespace_that_a_device_is_in()
{
	add_peer 0
	add_ns away
	hookctl attach dev 'wan*' ingress name home filter udp drop
	hookctl -n away attach dev wan0 ingress name abroad filter udp drop standing
	add_wan wan0 netns away
	expect_listed ingress bpf:abroad wan0 away
	flood_wan
	ip -n away link set wan0 netns $$ up
	wait_until has_dropped bpf:home ingress wan0
	expect_no_leak
	expect_listed ingress bpf:home wan0
	ip link set wan0 netns away name other
	expect_listed ingress '' other away
	expect_match "$(hookctl show)" 'wan\* ingress standing*home*'
}

test_pod_passes_nothing_until_its_required_policy_is_there()
{
	add_peer 0
	mkprog 'policy port 9001 drop'
	hookctl place dev 'lxc*' ingress tcx:policy required
	flood_wan
	add_wan lxc0 up
	has_mode closed ingress lxc0
	expect_no_leak
	expect_wan_passes 0
	add_tcx lxc0 ingress policy
	expect_passed ingress '1 0' 9000,9001 via packet mac $wan_mac
}

test_pattern_covers_present_devices_and_is_replaced_and_removed_as_one()
{
	add_peer 0
	add_dummies eth1 other
	hookctl attach dev 'eth*' egress name policy filter 'port 9001' drop
	expect_passed egress '1 0' 9000,9001
	hookctl replace dev 'eth*' egress name policy filter 'port 9000' drop
	expect_passed egress '0 1' 9000,9001
	expect_listed egress bpf:policy
	expect "${counts[bpf:policy]}" '4 2 0 2 0 0'
	expect_listed egress bpf:policy eth1
	expect_listed egress '' other
	refused 2 'standing line for eth\*' change egress 'detach name policy'
	hookctl detach dev 'eth*' egress name policy
	expect "$(hookctl show)" ''
}

test_line_that_a_link_type_cannot_take_closes_the_point()
{
	local tunnel=(to 10.0.9.2 tap eth0)

	add_peer 0
	hookctl attach dev 'tun?' egress name macs filter 'ether src 2:0:0:0:0:1' drop
	ip -b - <<-END
	link add tun0 up type ipip local 10.0.0.1 remote 10.0.0.2
	address add 10.0.9.1/24 dev tun0
	END
	has_mode closed egress tun0
	expect_passed egress 0 9000 "${tunnel[@]}"
	ip link set tun0 name other
	expect_passed egress 1 9000 "${tunnel[@]}"
	ip link set other name tun0
	expect_passed egress 0 9000 "${tunnel[@]}"
	hookctl replace dev 'tun?' egress name macs filter 'port 9001' drop
	expect_passed egress '1 0' 9000,9001 "${tunnel[@]}"
}

run_tests "$@"
