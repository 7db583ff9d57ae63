#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The samples, used as their headers say: what each lets through, and what it does not.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# apply_built NAME: a sample's file, from the folder that has its program.
apply_built()
{
	env -C "$HOOKCHAIN_OUT/samples/$1" hookctl apply "$PWD/samples/$1/$1.hookctl"
}

# is_listening NETNS PORT
is_listening()
{
	[ "$(ss -N "$1" -Hlnt "sport = :$2")" ]
}

test_fieldbus_port_sends_only_its_ethertype()
{
	local via port=(dev fieldbus0 tap plc)

	hookctl apply samples/fieldbus/fieldbus.hookctl
	ip -b - <<-END
	link add fieldbus0 up type veth peer plc
	link set plc up
	address add 10.0.0.1/24 dev fieldbus0
	END
	wait_link fieldbus0

	for via in packet bypass xdp; do
		send_raw "${port[@]}" via $via ethertype 0x419c
		expect "$received" 1 "0x419C via $via"
		send_raw "${port[@]}" via $via ethertype 0x419d
		expect "$received" 0 "0x419D via $via"
	done
	send_raw "${port[@]}" via packet ethertype 0x419c vlan 5
	expect "$received" 0 "tagged 0x419C"

	# This makes the stack send an ARP request.
	echo >/dev/udp/10.0.0.2/9000
	expect "$(</sys/class/net/fieldbus0/statistics/tx_packets)" 3
	has_dropped bpf:only_419c xmit fieldbus0
	expect_match "${counts[bpf:only_419c]}" '* 3 0 [5-7] 0 0'
}

test_dhcp_request_from_a_packet_socket_is_dropped()
{
	local client=(via "$1" src 0.0.0.0 to 255.255.255.255 mac ff:ff:ff:ff:ff:ff tap eth0)

	add_peer 0
	expect_passed egress '1 1' 67,69 "${client[@]}"
	hookctl apply samples/dhcp/no-dhcp.hookctl
	expect_passed egress '0 1' 67,69 "${client[@]}"
}
variants test_dhcp_request_from_a_packet_socket_is_dropped packet bypass

test_container_sends_only_what_the_host_allows()
{
	local via

	add_container
	hookctl -n peer0 apply samples/container/outbound.hookctl
	hookctl -n peer0 apply samples/container/outbound.hookctl
	expect_listed xmit 'bpf:arp bpf:dns bpf:https bpf:rest' eth0 peer0

	for via in udp packet bypass xdp; do
		expect_passed ingress '1 0 0' 53,443,9000 via $via tap eth0
	done
	expect_passed ingress 0 53 via packet to 10.0.0.9 tap eth0
	# Only the host's answer to a SYN can say this.
	refused 1 'Connection refused' as_container bash -c ': </dev/tcp/10.0.0.1/443'
}

test_containers_root_cannot_undo_the_hosts_policy()
{
	add_container
	expect_passed ingress '1 1' 53,9000
	hookctl -n peer0 apply samples/container/outbound.hookctl

	refused 2 'more privileged' \
		as_container hookctl detach dev eth0 xmit name rest owner outbound
	refused 2 'more privileged' as_container hookctl place dev eth0 xmit bpf disabled
	as_container hookctl -b - <<-END
	flush owner outbound
	attach dev eth0 xmit owner outbound name all filter '' ok first on-ok skip all
	END
	as_container ip link set eth0 name other
	expect_passed ingress '1 0' 53,9000

	as_container nft -f - <<-END
	table netdev t {
		chain rewrite {
			type filter hook egress device other priority 0
			udp dport 53 udp dport set 9000
		}
	}
	END
	expect_passed ingress 0 53 tap eth0
}

# add_to_lan NAME N: a namespace whose eth0 is 10.0.0.N on our bridge.
add_to_lan()
{
	local mac

	printf -v mac 02:00:0a:00:00:%02x "$2"
	add_ns "$1"
	ip link add "$1" up master lan type veth peer eth0 address "$mac" netns "$1"
	ip -n "$1" -b - <<-END
	link set eth0 up
	address add 10.0.0.$2/24 dev eth0
	END
	wait_link "$1"
}

# add_server NAME N: it tells each client its name.
add_server()
{
	add_to_lan "$@"
	ip -n "$1" address add 192.0.2.80/32 dev lo
	echo "$1" >"$tmp/$1"
	in_ns "$1" socat -U TCP-LISTEN:80,fork "OPEN:$tmp/$1" &
	wait_until is_listening "$1" 80
}

# We are the client, 10.0.0.2, on one bridge with the balancer and the servers.
test_balancer_spreads_connections_and_sees_no_reply()
{
	local i name
	local -A served=()

	ip link add lan address 02:00:0a:00:00:02 up type bridge
	add_to_lan balancer 1
	add_server left 10
	add_server right 11
	ip -b - <<-END
	address add 10.0.0.2/24 dev lan
	route add default via 10.0.0.1
	END
	in_ns balancer bash -e <<-END
	nft -f samples/dsr/balancer.nft
	nft -f samples/dsr/balancer.nft
	sysctl -q net.ipv4.conf.eth0.forwarding=1 net.ipv4.conf.{all,eth0}.send_redirects=0
	ip neighbour add 192.0.2.80 dev eth0 lladdr 02:00:00:00:00:00
	ip route add 192.0.2.80 dev eth0
	hookctl attach dev eth0 ingress name replies filter 'ip src 192.0.2.80' drop
	END
	settle

	for ((i = 0; i < 32; i++)); do
		read -r name </dev/tcp/192.0.2.80/80
		served[$name]=yes
	done
	expect "${served[left]:-no} ${served[right]:-no} ${#served[@]}" 'yes yes 2'
	look ingress eth0 balancer
	expect_match "${counts[bpf:replies]}" '* * 0 0 0 0'

	send_raw at left tap eth0 to 192.0.2.80 port 80
	expect "$received" 0 UDP
	look egress eth0 balancer
	expect_match "${counts[nft:netdev/balancer/spread]}" '* * 0 1 0 0'
}

prefix=2001:db8:64::

# peer0 10.0.0.2 -- eth0 (we translate) eth1 -- peer1 2001:db8:64::192.0.2.2
# Our devices finish checksums in software, so the peers have to verify them.
add_translator()
{
	add_peer 0 1
	sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.{forwarding=1,disable_ipv6=0}
	in_ns peer1 sysctl -q net.ipv6.conf.eth0.disable_ipv6=0
	ip -b - <<-END
	link set eth1 mtu 1520
	route add ${prefix}192.0.2.0/120 dev eth1
	neighbour add ${prefix}192.0.2.2 lladdr 02:00:0a:00:01:02 dev eth1
	END
	ip -n peer1 -b - <<-END
	link set eth0 mtu 1520
	address add ${prefix}192.0.2.2/120 dev eth0 nodad
	neighbour add fe80::1 lladdr 02:00:0a:00:01:01 dev eth0
	route add default via fe80::1 dev eth0 advmss 1440
	END
	ethtool -K eth0 tx off >/dev/null
	ethtool -K eth1 tx off >/dev/null
	apply_built translator
}

# The peers leave checksums to the device, and send TCP unsegmented, or do neither.
test_translator_carries_tcp_both_ways_with_offloads()
{
	add_translator
	in_ns peer0 ethtool -K eth0 tx "$1" >/dev/null
	in_ns peer1 ethtool -K eth0 tx "$1" >/dev/null
	head -c 200000 /dev/urandom >"$tmp/sent"
	in_ns peer1 socat TCP6-LISTEN:80 EXEC:cat &
	wait_until is_listening peer1 80
	settle
	in_ns peer0 socat -t 60 -T 60 TCP4:192.0.2.2:80 STDIO <"$tmp/sent" >"$tmp/echoed"
	cmp "$tmp/sent" "$tmp/echoed"
}
variants test_translator_carries_tcp_both_ways_with_offloads on off

# has_counted NETNS COUNTER N
has_counted()
{
	[[ $(in_ns "$1" nstat -asz "$2") =~ $2\ +$3\  ]]
}

# expect_translated N FROM ADDRESS PROTOCOL FAMILY COUNTER: what peerN sends to ADDRESS meets
# filters for the other IP version. A peer counts a packet for a closed port only if its checksums
# are right.
expect_translated()
{
	local dev=eth$1 port

	add_filters "$dev" ingress \
		"pref 1 protocol $4 flower src_ip $2 ip_proto udp dst_port 9001 action drop"
	add_nft "$dev" ingress "$dev" "$5 saddr $2 udp dport 9002 drop"
	settle
	in_ns "peer$1" bash -ec "for port in 9001 9002 9000; do echo >/dev/udp/$3/\$port; done"
	wait_until has_counted "peer$((!$1))" "$6" 1
	look ingress "$dev"
	expect_match "${counts[tc:1/flower]}, ${counts[nft:netdev/t/$dev]}" '* 0 1 0 0, * 0 1 0 0'
}

test_tc_and_nft_see_the_translated_packet()
{
	add_translator
	expect_translated 0 ${prefix}a00:2 192.0.2.2 ipv6 ip6 Udp6NoPorts
	expect_translated 1 192.0.2.2 ${prefix}10.0.0.2 ip ip UdpNoPorts
}

test_translator_drops_what_it_cannot_translate_and_leaves_the_rest()
{
	add_translator
	expect_passed ingress 1 9000 to 192.0.2.2 at peer1 tap eth0
	# These have no UDP checksum.
	expect_passed ingress 0 9000 to 192.0.2.2 at peer1 tap eth0 via packet mac 02:00:0a:00:00:01
	expect_passed ingress 1 9000 to 10.0.1.2 at peer1
	look ingress
	expect "${counts[bpf:to_ipv6]}" '3 2 0 1 0 0'
}

# The pod, peer0 -- lxc0 (we route) eth1 -- peer1
test_datapath_skips_the_hosts_chains_for_what_it_allowed()
{
	local to_peer1=(to 10.0.1.2 at peer1)

	add_peer 0 1
	ip link set eth0 name lxc0
	sysctl -q net.ipv4.ip_forward=1
	add_nft lxc0 ingress in 'udp dport { 53, 9001 } drop'
	add_nft eth1 egress out 'udp dport { 53, 9002 } drop'
	apply_built datapath
	expect_passed ingress '0 1 0 0' 53,9000,9001,9002 "${to_peer1[@]}"

	bpftool map update pinned /sys/fs/bpf/pod_services key 10 0 1 2 0 53 0 17 value 1
	expect_passed ingress '1 1 0 0' 53,9000,9001,9002 "${to_peer1[@]}"
	look ingress lxc0
	expect "${counts[nft:netdev/t/in]}" '7 4 0 3 0 1'
	look egress eth1
	expect "${counts[nft:netdev/t/out]}" '4 2 0 2 0 1'

	nft -f - <<-END
	table netdev guard {
		chain last_word {
			type filter hook egress device eth1 priority 0
			udp dport 53 drop
		}
	}
	END
	expect_passed ingress '0 1' 53,9000 "${to_peer1[@]}"
}

run_tests "$@"
