#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A flowtable that is promoted to the early point.
# modes: jit loop
# shellcheck source=selftests/forward/lib.sh
. "$(dirname "$0")/forward/lib.sh"

# Of ESP, burst shows the halves of the SPI as ports.
test_known_flows_are_forwarded_from_early()
{
	local protocol from=10.0.0.2 to=10.1.0.1 ports

	add_fast_router
	if [ "$1" = v6 ]; then
		add_ipv6
		from=fd00::2 to=fd11::1
	fi
	for protocol in udp tcp esp; do
		open_flows $protocol "${!1}" flows 8
		expect_arrivals 128 count 128 $protocol "${!1}" flows 8 size 300
		expect_taken '128 0'
		ports=(4007 9000)
		[ $protocol != esp ] || ports=(0 4007)
		expect "$last" "$from.${ports[0]} > $to.${ports[1]} ttl 63"
	done
}
variants test_known_flows_are_forwarded_from_early v4 v6

test_large_tcp_segments_are_left_to_gro_if_that_is_on()
{
	add_fast_router
	open_flows tcp "$v4"
	expect_arrivals 32 count 32 tcp "$v4" size 1500
	expect_taken '0 1'

	ethtool -K eth0 gro off
	open_flows tcp "$v4"
	expect_arrivals 32 count 32 tcp "$v4" size 1500
	expect_taken '32 0'
}

test_known_flows_are_forwarded_amid_a_flood()
{
	add_fast_router 'udp sport 20000-65535 accept'
	open_flows udp "$v4"
	expect_arrivals 256 count 256 udp from 10.0.8.0 to 10.1.0.1 port 20000 flows 999 spread \
		turn 7 udp "$v4"
	expect_taken '0 32'
}

test_a_device_without_napi_forwards_from_ingress()
{
	add_router "$1"
	add_flowtable
	place early $flowtable
	for protocol in udp esp; do
		open_flows $protocol "$v4"
		expect_arrivals 64 $protocol "$v4"
		expect_taken '0 64'
	done
}
variants test_a_device_without_napi_forwards_from_ingress plain frags

test_nat_rewrites_addresses_and_ports_but_no_spi()
{
	add_fast_router '' '
		chain in { type nat hook prerouting priority -100
			udp dport 9000 dnat ip to 10.1.0.9:99
			udp dport 9000 dnat ip6 to [fd11::9]:99
		}
		chain out { type nat hook postrouting priority 100
			udp sport 4000 snat ip to 10.0.1.1:44
			udp sport 4000 snat ip6 to [fd01::1]:44
			ip protocol esp snat ip to 10.0.1.1
		}'
	add_ipv6
	local -A after=(
		["udp $v4"]='10.0.1.1.44 > 10.1.0.9.99'
		["udp $v6"]='fd01::1.44 > fd11::9.99'
		["esp $v4"]='10.0.1.1.0 > 10.1.0.1.4000'
	)
	for stream in "${!after[@]}"; do
		open_flows "$stream"
		expect_arrivals 64 "$stream"
		expect "$last" "${after[$stream]} ttl 63"
		expect_taken '64 0'
	done
}

test_vlans_and_bridges_on_the_way()
{
	local stream='from 10.7.0.2 to 10.2.0.1 vlan 7'

	add_fast_router
	ip -b - <<-END
	link add vlan7 link eth0 up type vlan id 7
	address add 10.7.0.1/24 dev vlan7
	neighbour add 10.7.0.2 lladdr 02:00:0a:00:00:02 dev vlan7
	link add br0 up type bridge mcast_snooping 0
	link set eth1 master br0
	link add vlan8 link br0 up type vlan id 8
	address add 10.8.0.1/24 dev vlan8
	neighbour add 10.8.0.2 lladdr 02:00:0a:00:01:02 dev vlan8
	route add 10.2.0.0/16 via 10.8.0.2
	END
	bridge fdb add 02:00:0a:00:01:02 dev eth1 master static
	ip -n peer1 link add vlan8 link eth0 up type vlan id 8
	wait_link br0 vlan8
	listen_on=vlan8

	for protocol in udp esp; do
		open_flows $protocol "$stream"
		expect_arrivals 64 $protocol "$stream"
		expect_taken '64 0'
	done

	# The first of these are looked at early, and the rest go straight to GRO.
	expect_arrivals 64 tcp "$stream" size 500
}

test_conntrack_counts_the_packets()
{
	echo 1 >/proc/sys/net/netfilter/nf_conntrack_acct
	add_fast_router 'ct original packets 89 ct original bytes 4194 drop'
	open_flows udp "$v4"
	expect_arrivals 64 udp "$v4"
	expect_taken '64 0'

	# Only a packet that conntrack sees can be asked: the 89th, with 100 bytes more.
	expect_arrivals 0 count 1 udp "$v4" size 146 fragment
	expect_arrivals 1 count 1 udp "$v4" size 146 fragment
}

# In the middle of each burst, one packet of the flow takes the normal path.
test_a_flow_stays_in_order_around()
{
	local flow="udp $v4"

	add_fast_router
	ip link set eth1 mtu 600
	[ "$1" != fin ] || flow="tcp $v4"
	open_flows "$flow"
	expect_arrivals 41 count 41 "$flow turn 20" "$flow $*"
	expect_taken '20 0'
}
variants test_a_flow_stays_in_order_around fragment fin 'size 1000'

test_a_new_flow_stays_in_order_as_it_becomes_known()
{
	add_fast_router
	expect_arrivals 192 count 192 udp "$v4" flows 3
	count_taken
	((${taken% *} >= 64)) || fail "taken: $taken"
}

test_a_packet_whose_ttl_runs_out_is_not_forwarded()
{
	add_fast_router
	open_flows udp "$v4"
	expect_arrivals 32 udp "$v4" udp "$v4" ttl 1
}

test_a_changed_route_or_neighbour_is_followed()
{
	add_fast_router
	open_flows udp "$v4"
	ip neighbour del 10.0.1.2 dev eth1
	expect_arrivals 64 wait udp "$v4"

	ip route replace blackhole 10.1.0.0/16
	expect_arrivals 0 udp "$v4"
}

test_every_filter_meets_each_packet_once()
{
	local name

	add_fast_router
	open_flows udp "$v4" flows 2
	mkprog early_b in_x in_tc in_m out_x out_b
	add_bpf early early_b
	add_tcx eth1 egress out_x
	hookctl attach dev eth1 xmit pinned "$bpf/out_b"
	expect_arrivals 64 udp "$v4" flows 2
	expect_taken '64 0'
	expect "$(runs early_b) $(runs out_x) $(runs out_b)" '64 64 64'

	add_bpf ingress 'in_m mandatory'
	add_tcx eth0 ingress in_x
	add_tc eth0 ingress 1 in_tc
	add_nft eth0 ingress c 'udp sport 4001 drop' -1
	add_nft eth0 ingress behind '' 1
	expect_arrivals 32 udp "$v4" flows 2
	expect_taken '0 32'
	expect "$(runs in_m) $(runs in_x) $(runs in_tc) $(nft_runs c) $(nft_runs behind)" \
		'64 64 64 64 0'
	expect "$(runs early_b) $(runs out_x) $(runs out_b)" '128 96 96'
}

test_a_promoted_chain_leaves_the_way_clear_and_a_closed_ingress_does_not()
{
	add_fast_router
	open_flows udp "$v4" flows 2
	add_nft eth0 ingress c 'udp sport 4001 drop' -1
	place early nft:netdev/t/c
	expect_arrivals 32 udp "$v4" flows 2
	expect_taken '32 0'

	place ingress 'tcx required'
	expect_arrivals 0 udp "$v4" flows 2
}

test_rps_still_steers_each_packet()
{
	add_fast_router
	open_flows udp "$v4"
	echo 1 >/sys/class/net/eth0/queues/rx-0/rps_cpus
	expect_arrivals 64 wait udp "$v4"
	expect_taken '0 64'
}

test_a_tap_sees_each_packet()
{
	add_fast_router
	open_flows udp "$v4"
	ln -s /proc/$$/ns/net /run/netns/here
	# shellcheck disable=SC2086
	expect_match "$(burst "$tap" at here eth0 udp $v4)" '64 64 0 0 *'
	expect_taken '0 64'
}

count_driver_calls()
{
	echo 'p:driver_call dev_hard_start_xmit' >"$tracing/kprobe_events"
	defer tee "$tracing/kprobe_events" /dev/null
	echo 1 >"$tracing/events/kprobes/driver_call/enable"
	"$@"
	echo 0 >"$tracing/events/kprobes/driver_call/enable"
	read -r _ calls _ <"$tracing/kprobe_profile"
	: >"$tracing/kprobe_events"
}

# $1 is how often the driver is entered for a burst. The rest is a qdisc.
test_the_driver_gets_lists()
{
	add_fast_router
	open_flows udp "$v4" flows 8
	tc qdisc replace dev eth1 root "${@:2}"
	count_driver_calls expect_arrivals 64 udp "$v4" flows 8
	expect "$calls" "$1"
	[ "$2" = noqueue ] || expect_match "$(tc -s qdisc show dev eth1)" '*Sent 3840 bytes 64 pkt*'
}
variants test_the_driver_gets_lists '1 noqueue' '1 pfifo_fast' '1 pfifo limit 5' \
	'64 tbf rate 1gbit burst 1m limit 200'

# The tap has one queue, so all is for the first. These qdiscs take no lists.
test_a_packet_that_is_not_held_keeps_its_transmit_queue()
{
	add_fast_router
	ethtool -L eth1 tx 2
	tc -b - <<-END
	qdisc replace dev eth1 root handle 1: mq
	qdisc replace dev eth1 parent 1:1 handle 10: tbf rate 1gbit burst 1m limit 100k
	qdisc replace dev eth1 parent 1:2 handle 20: tbf rate 1gbit burst 1m limit 100k
	END
	open_flows udp "$v4" flows 8
	expect_arrivals 64 udp "$v4" flows 8
	expect_taken '64 0'
	expect_match "$(tc -s qdisc show dev eth1 parent 1:1)" '* 88 pkt*'
}

test_two_hosts_get_about_a_thousand_esp_flows()
{
	local fast

	add_fast_router
	send_burst count 1200 esp "$v4" flows 1100
	count_taken
	expect_arrivals 1100 count 1100 esp "$v4" flows 1100
	count_taken
	fast=$((${taken/ /+}))
	((fast > 900 && fast < 1024)) || fail "taken: $taken"
}

test_esp_is_forwarded_only_while_promoted_and_only_by_spi()
{
	add_router
	add_flowtable 'esp spi 4001 drop'
	open_flows esp "$v4"
	expect_arrivals 64 esp "$v4"
	expect_taken '0 0'

	place early $flowtable
	open_flows esp "$v4"
	expect_arrivals 64 esp "$v4"
	expect_taken '64 0'
	expect_arrivals 32 esp "$v4" flows 2

	nft insert rule inet r forward drop
	expect_arrivals 64 esp "$v4"
	change early "unplace $flowtable"
	expect_arrivals 0 esp "$v4"
}

test_flows_go_into_an_ipsec_tunnel()
{
	local ends='src 10.0.1.1 dst 10.0.1.2 proto esp' setup

	setup="xfrm state add $ends spi 7 mode tunnel aead rfc4106(gcm(aes)) 0x$(printf %040d 1) 128"
	add_fast_router
	ip -b - <<-END
	$setup
	xfrm policy add dst 10.1.0.0/16 dir out tmpl $ends mode tunnel
	END
	ip -n peer1 -b - <<<"$setup"

	open_flows udp "$v4"
	count_driver_calls expect_arrivals 64 udp "$v4"
	expect "$calls" 1
	expect_taken '64 0'
	expect_match "$(ip -n peer1 -s xfrm state)" '* 88(packets)*'
}

run_tests "$@"
