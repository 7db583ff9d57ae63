#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Transfers through a promoted flowtable, while routes, neighbours and the flowtable change.
# shellcheck source=selftests/forward/lib.sh
. "$(dirname "$0")/forward/lib.sh"

point=early taken_in_all=0

has_taken()
{
	local now

	look "$point"
	read -r _ _ _ _ now _ <<<"${counts[$flowtable]}"
	((now > taken_in_all))
}

# Each change finds the flowtable forwarding.
when_fast()
{
	look "$point"
	read -r _ _ _ _ taken_in_all _ <<<"${counts[$flowtable]}"
	wait_until has_taken
	"$@"
}

# A neighbour is replaced, not deleted: its queue can reorder packets on any path.
change_everything()
{
	when_fast ip route replace 10.1.0.0/16 via 10.0.1.2 advmss 1000
	when_fast ip neighbour replace 10.0.1.2 lladdr 02:00:0a:00:01:02 dev eth1 nud stale
	when_fast add_flowtable
	when_fast add_nft eth0 ingress c '' -1
	nft delete table netdev t
	when_fast change early "unplace $flowtable"
	place early $flowtable
	when_fast :
}

test_numbered_packets_all_arrive_in_order()
{
	local output sender

	# shellcheck disable=SC2119
	add_fast_router
	# shellcheck disable=SC2086
	exec {output}< <(exec burst "$tap" at peer1 eth0 forever wait count 32 \
		udp $v4 flows 3 turn 15 esp $v4 port 5000 flows 2 turn 17)
	sender=$!
	read -r -u "$output" _
	change_everything
	kill $sender
	read -r -u "$output" sent received disordered damaged _
	expect "$received $disordered $damaged" "$sent 0 0"
}

is_listening()
{
	[ "$(in_ns peer1 ss -Hltn)" ]
}

# Lines go on until the changes are over.
write_lines()
{
	local n=0

	while [ ! -e "$tmp/enough" ]; do
		printf '%030000d\n' $((n++))
		read -r -t 0.05 -u "$never" || :
	done
}

# Small segments are forwarded from early, and large ones from ingress, after GRO.
test_a_tcp_transfer_arrives_intact()
{
	local point=$1 receiver

	add_peer 0 1
	echo 1 >/proc/sys/net/ipv4/ip_forward
	ethtool -K eth0 gro on
	in_ns peer0 ethtool -K eth0 tso off
	add_flowtable
	place early $flowtable

	exec {never}<> <(:)
	in_ns peer1 socat -u TCP4-LISTEN:9000 "CREATE:$tmp/received" &
	receiver=$!
	wait_until is_listening
	write_lines | tee "$tmp/sent" | in_ns peer0 socat -u - "TCP4:10.0.1.2:9000,mss=$2" &
	change_everything
	when_fast ip neighbour del 10.0.1.2 dev eth1
	when_fast touch "$tmp/enough"
	wait $receiver
	cmp "$tmp/sent" "$tmp/received"
}
variants test_a_tcp_transfer_arrives_intact 'early 480' 'ingress 1460'

run_tests "$@"
