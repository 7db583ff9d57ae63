#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A driver tells its device of a batch with the last frame, so a drop at xmit must not lose that.
# It needs the two virtio-net devices of "scripts/vm --nics".
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

arrivals=/sys/class/net/far/statistics/rx_packets

# Which frames of eight the thin programs drop, and how many that leaves.
declare -A left_by=([0x80]=7 [0x55]=4 [0xfe]=1 [0xff]=0)

setup_nics()
{
	borrow eth0 nic
	borrow eth1 far
	ip -b - <<-END
	link set far promisc on up
	link set nic up
	address add 10.0.9.1/24 dev nic
	neighbour add 10.0.9.2 lladdr 02:00:0a:00:09:02 dev nic
	END
	wait_link nic far
	load_xmit
}

has_arrived()
{
	(($(<$arrivals) >= $1))
}

# expect_batches FUNCTION [EXTRA]: which sends eight frames at once, with the payload size $1, after
# EXTRA long ones. Nothing is sent after them, so a frame that is left in the ring stays there.
expect_batches()
{
	local program mask want extra

	for program in thin thin_skb; do
		change_on nic xmit "replace name thin pinned $bpf/$program"
		for mask in "${!left_by[@]}"; do
			want=$(($(<$arrivals) + left_by[$mask] + ${2:-0}))
			"$1" $((22 + mask))
			wait_until has_arrived $want
			expect "$(<$arrivals)" $want "$program, $mask"
		done
	done
	look xmit nic
	extra=$((8 * ${2:-0}))
	expect "${counts[bpf:thin]}" "$((64 + extra)) $((24 + extra)) 0 40 0 0"
}

send_segments()
{
	send_raw to 10.0.9.2 segments 8 count 8 size "$1"
}

send_backlog()
{
	hold_queue nic
	send_raw to 10.0.9.2 count 7 size "$1"
	release_queue nic
	send_raw to 10.0.9.2 size "$1"
}

send_burst()
{
	pktgen nic 'count 8' 'burst 8' "pkt_size $((42 + $1))"
}

# The segments reach eth0's XDP program in one poll, and so leave in one batch.
send_frames()
{
	send_raw from peer0 to 10.0.9.2 segments 8 count 8 size "$1" port "$xdp_devmap"
}

test_rest_of_a_packets_segments_leave()
{
	setup_nics
	expect_batches send_segments
}

test_rest_of_a_qdiscs_backlog_leaves()
{
	setup_nics
	expect_batches send_backlog 1
}

test_rest_of_pktgens_burst_leaves()
{
	setup_nics
	expect_batches send_burst
}

test_rest_of_the_xdp_frames_leave()
{
	setup_nics
	add_peer 0
	load_steer nic
	# virtio-net sends XDP frames only while it has a program.
	printf "link set %s xdpdrv pinned $bpf/steer\n" eth0 nic | ip -b -
	defer ip link set nic xdpdrv off
	expect_batches send_frames
}

run_tests "$@"
