#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "hookctl attach ... filter" on real packets: VLAN tags, IPv6, and devices with no Ethernet header.
# modes: jit loop
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ether_filters=(
	'dns udp port 53'
	'not-dns not udp port 53'
	'ip6 ip6'
	'mac ether src 02:00:00:00:00:07'
	'untagged udp and not vlan'
	'tagged vlan'
	'vlan10 vlan 10 and udp port 53'
	'qinq vlan 10 and vlan 20 and udp port 53'
	's-tag ether[12:2] = 0x88a8'
	'tpid-port port 33024 or port 53'
)
raw_filters=('dns udp port 53' 'not-dns not udp port 53' 'ip6 ip6' 'arp arp' 'not-arp not arp')

# UDP to port 53, in hexadecimal.
udp=3039003500080000
ipv4=4500001c00000000401100000a0900010a090002$udp
ipv6=6000000000081140fd$(printf %030d 1)fd$(printf %030d 2)$udp

# watch DEV POINT 'NAME EXPRESSION'...: fresh filters, of which none hides another.
watch()
{
	local filter

	dev=$1 point=$2
	for filter in "${@:3}" 'any len > 0'; do
		[ ! "${watching:-}" ] || echo "detach dev $dev $point name ${filter%% *}"
		echo "attach dev $dev $point name ${filter%% *} filter '${filter#* }' ok on-ok skip none"
	done | hookctl apply -
	watching=1
	settle
}

# Sets $matches to the filters that matched, once the packet has passed them all.
collect()
{
	matches=$(hookctl -s show dev "$dev" "$point" | awk '$2 == "bpf" && $6 { printf "%s ", $3 }')
	[[ $matches = *'any ' ]]
}

matched()
{
	wait_until collect
	expect "${matches% any }" "$1" "$2"
}

# inject NETNS DEV HEX: write a packet to a packet socket. NETNS is . for ours.
inject()
{
	local enter=(in_ns "$1")

	[ "$1" != . ] || enter=()
	basenc --base16 -d <<<"${3^^}" | "${enter[@]}" socat -u - "INTERFACE:$2"
}

# frame POINT HEX MATCHES: HEX follows the MAC addresses.
frame()
{
	local sender=.

	[ "$1" = egress ] || sender=peer0
	watch eth0 "$1" "${ether_filters[@]}"
	inject "$sender" eth0 "020000000009020000000007$2"
	matched "$3" "${2:0:24}"
}

# On egress the tags are all inline. On ingress the kernel has moved the outermost to metadata.
test_filters_see_through_tags_unless_they_ask_for_them()
{
	add_peer 0
	frame "$1" "0800$ipv4" 'dns mac untagged tpid-port'
	frame "$1" "8100000a0800$ipv4" 'dns mac tagged vlan10 tpid-port'
	frame "$1" "8100000b0800${ipv4/0035/0036}" 'not-dns mac tagged'
	frame "$1" "88a8000a810000140800$ipv4" 'dns mac tagged qinq s-tag tpid-port'
	frame "$1" "8100000a86dd$ipv6" 'dns ip6 mac tagged vlan10 tpid-port'
}

test_tags_from_vlan_devices_are_seen()
{
	add_peer 0
	ip -b - <<-END
	link add link eth0 name outer up type vlan protocol 802.1ad id 10
	link add link outer name inner up type vlan id 20
	END
	wait_link outer inner
	watch eth0 egress "${ether_filters[@]}"
	send egress via packet dev outer port 53
	matched 'dns tagged vlan10 s-tag tpid-port' 'a tag in metadata'
	watch eth0 egress "${ether_filters[@]}"
	send egress via packet dev inner port 53
	matched 'dns tagged qinq s-tag tpid-port' 'a tag in metadata and one inline'
}

test_drop_stops_only_what_matches_and_leaves_the_rest_intact()
{
	add_peer 0
	hookctl apply - <<-END
	attach dev eth0 $1 name dns filter 'udp port 53' drop
	attach dev eth0 $1 name vlan filter 'vlan 10' drop
	END
	# The receiver takes a tag with id 0 as no tag.
	send "$1" via packet vlan 0 port 53
	expect "$received" 0
	send "$1" via packet vlan 0 count 3
	expect "$received" 3
}

# Both make raw0 10.1.0.1, which leads to raw1 10.1.0.2 in peer0.
add_ipip()
{
	ip link add raw0 type ipip local 10.0.0.1 remote 10.0.0.2
	ip -n peer0 link add raw1 type ipip local 10.0.0.2 remote 10.0.0.1
}

add_tun()
{
	socat TUN,tun-name=raw0,iff-no-pi TUN,tun-name=raw1,iff-no-pi &
	wait_until test -e /sys/class/net/raw1
	ip link set raw1 netns peer0
}

add_raw_link()
{
	add_peer 0
	"add_$1"
	ip -b - <<<$'address add 10.1.0.1/24 dev raw0\nlink set raw0 up'
	ip -n peer0 -b - <<<$'link set raw1 addrgenmode none\nlink set raw1 up\naddress add 10.1.0.2/24 dev raw1'
}

test_filters_work_without_an_ethernet_header()
{
	local route=(at peer0 to 10.1.0.2) sender=(. raw0)

	[ "$2" = egress ] || route=(from peer0 to 10.1.0.1) sender=(peer0 raw1)
	add_raw_link "$1"
	watch raw0 "$2" "${raw_filters[@]}"
	send_raw "${route[@]}" port 53 wait
	expect "$received" 1
	matched 'dns not-arp' 'port 53'
	watch raw0 "$2" "${raw_filters[@]}"
	send_raw "${route[@]}" wait
	matched 'not-dns not-arp' 'port 9000'
	[ "$1" = tun ] || return 0
	watch raw0 "$2" "${raw_filters[@]}"
	inject "${sender[@]}" "$ipv6"
	matched 'dns ip6 not-arp' IPv6
}

test_an_ethernet_expression_is_refused_on_raw_ip()
{
	ip tuntap add raw0 mode tun
	refused 2 'dev raw0 *link' hookctl attach dev raw0 ingress filter 'ether broadcast' drop
	expect "$(hookctl -j show)" '[]'
}

each_direction test_filters_see_through_tags_unless_they_ask_for_them \
	test_drop_stops_only_what_matches_and_leaves_the_rest_intact
variants test_filters_work_without_an_ethernet_header {tun,ipip}\ {ingress,egress}

run_tests "$@"
