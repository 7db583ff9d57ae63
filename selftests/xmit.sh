#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The xmit point: what its entries see, their verdicts, and what a program that writes cannot break.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

writers=(flip flip_frags flip_by_call flip_skb)

# setup_xmit [PROGRAM...]: setup, and a second way out of eth0: XDP frames from peer1.
setup_xmit()
{
	setup "$@"
	load_xmit
	add_peer 1
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	ip link set eth1 xdpdrv pinned "$bpf/steer"
	as_frame=(from peer1 via packet port "$xdp_devmap")
}

# only PROGRAM [DEV]: as the one entry at xmit.
only()
{
	change_on "${2:-eth0}" xmit "replace name only pinned $bpf/$1"
}

test_it_comes_after_egress_and_the_qdisc()
{
	setup 'before log name' 'last log name' 'far log name'
	peer_tc far
	add_bpf xmit last
	add_bpf egress before
	expect_story egress 'before last far delivered'
	tc qdisc add dev eth0 root pfifo
	expect_story egress 'before last far delivered'
	tc qdisc change dev eth0 root pfifo limit 0
	expect_story egress 'before QDISC_DROP ENOBUFS'
}

test_it_comes_after_segmentation()
{
	local burst=(size 100 segments 2 count 2) arrived='delivered delivered'

	setup 'length log wire-length'
	load_xmit
	only see
	expect_story egress "0800:142 0800:142 $arrived" "${burst[@]}"
	only see_frags
	expect_story egress "0800:242 $arrived" "${burst[@]}"
	only tail_skb
	expect_story egress "0000 $arrived" "${burst[@]}"
	ethtool -K eth0 tx-udp-segmentation off
	expect_story egress "0000 0000 $arrived" "${burst[@]}"
	only see_frags
	expect_story egress "0800:142 0800:142 $arrived" "${burst[@]}"
}

test_any_code_but_xdp_pass_drops()
{
	setup_xmit
	only judge
	expect_passed egress '0 0 1 0 0 0' 9000,9001,9002,9003,9004,9009
	expect_passed egress '0 0 1 0 0 0' 20200,20201,20202,20203,20204,20209 from peer1 via packet
	look xmit
	expect "${counts[bpf:only]}" '12 2 0 10 0 0'
	expect_story egress 'HOOKCHAIN_ENTRY ENOBUFS' port 9001
}

test_sched_cls_and_filter_give_cont_ok_and_drop()
{
	setup_xmit 'sink log name' 'cls redirect sink digit 1 cont,ok,drop,redirect' 'next log name'
	add_bpf xmit cls next
	change xmit "attach name deny filter 'udp[2:2] % 10 = 4' drop"
	for base in 900 2020; do
		route_of egress
		[ $base = 900 ] || route+=(from peer1 via packet)
		follow "${route[@]}" port ${base}0,${base}1,${base}2,${base}3,${base}4
		expect "${stories[${base}0]}, ${stories[${base}1]}" 'next delivered, delivered'
		for port in "$base"{2..4}; do
			expect_match "${stories[$port]}" '@(|HOOKCHAIN_ENTRY*)' "port $port"
		done
	done
	look xmit
	expect "${counts[bpf:deny]}, ${counts[bpf:cls]}, ${counts[bpf:next]}" \
		'10 8 0 2 0 0, 8 2 2 4 0 0, 2 2 0 0 0 2'
}

test_options_hold_for_xdp_programs()
{
	setup_xmit
	add_bpf xmit see drop
	place xmit 'bpf:drop observer'
	expect_story egress '0800:64 delivered'
	expect_story egress '0800:64 delivered' "${as_frame[@]}"
	place xmit 'bpf:drop disabled' 'bpf:see disabled'
	expect_story egress delivered
	expect_story egress delivered "${as_frame[@]}"
	place xmit 'bpf:* required'
	expect_story egress 'HOOKCHAIN_CLOSED ENOBUFS'
	expect_passed egress 0 "$xdp_devmap" "${as_frame[@]}"
}

test_writers_change_skbs_and_xdp_frames()
{
	local writer

	setup_xmit
	peer_tc tail_skb
	for writer in "${writers[@]}"; do
		only "$writer"
		expect_story egress 'ffff delivered' size 200
		expect_story egress 'ffff delivered' size 200 "${as_frame[@]}"
		expect_story egress 'ffff delivered' size 200 via xdp
	done
}

# expect_jumbo STORY: of an XDP frame that has more than one page.
expect_jumbo()
{
	settle
	: >$tracing/trace
	in_ns peer1 bash -c \
		"dd if=/dev/zero bs=6000 count=1 status=none >/dev/udp/10.0.0.2/$xdp_devmap"
	wait_until grep -q ': \(ffff\|0000\)$' $tracing/trace
	read_trace
	expect "${stories[*]}" " $1"
}

test_entries_see_all_of_a_multi_buffer_xdp_frame()
{
	setup_xmit
	set_drop_tracing 0
	ip -n peer0 link set eth0 mtu 9000
	ip -n peer1 link set eth0 mtu 9000
	printf 'link set %s mtu 9000\n' eth0 eth1 | ip -b -
	peer_tc tail_skb
	only see
	expect_jumbo '0800:6042 0000'
	only see_frags
	expect_jumbo '0800:6042 0000'
	only flip_frags
	expect_jumbo ffff
	only flip_skb
	expect_jumbo ffff
}

test_writer_leaves_a_bridges_other_copies_alone()
{
	local writer

	setup
	load_xmit
	printf 'link %s\n' 'add br0 up type bridge mcast_snooping 0' \
		'add '{one,two}' up type dummy' 'set '{eth0,one,two}' master br0' | ip -b -
	printf "attach dev %s xmit pinned $bpf/tail_skb last\n" one two | hookctl -b -
	for writer in "${writers[@]}"; do
		only "$writer" one
		only "$writer" two
		expect_story ingress 'ffff ffff delivered' via packet size 200 tap eth0 \
			mac 02:00:00:00:00:07
	done
}

# The peer loses the first copy of the data, so TCP sends the same memory again.
test_writer_leaves_what_tcp_will_retransmit_alone()
{
	local writer

	setup
	load_xmit
	peer_tc tail_skb
	ip route change 10.0.0.0/24 dev eth0 rto_min 20ms
	in_ns peer0 nft 'table netdev t { chain c { type filter hook ingress device eth0 priority 0;
		meta length > 200 numgen inc mod 2 0 drop; }; }'
	in_ns peer0 socat -u TCP-LISTEN:9000,fork "OPEN:$tmp/data,creat,append" &
	wait_until in_ns peer0 grep -q ':2328 ' /proc/self/net/tcp
	for writer in "${writers[@]}"; do
		only "$writer"
		settle
		: >"$tmp/data"
		: >$tracing/trace
		printf '\0%.0s' {1..200} >/dev/tcp/10.0.0.2/9000
		wait_until test -s "$tmp/data"
		read_trace
		expect_match "${stories[before]}" '*ffff NETFILTER_DROP*ffff*' "$writer"
		expect "$(od -An -tx1 -j 198 "$tmp/data")" ' ff ff' "$writer"
	done
}

test_writer_leaves_pktgens_shared_skb_alone()
{
	local writer settings

	setup
	load_xmit
	# pktgen ends by dropping its skb.
	set_drop_tracing 0
	ip link add out up type dummy
	change_on out xmit "attach pinned $bpf/tail_skb last"
	for writer in "${writers[@]}"; do
		only "$writer" out
		for settings in 'burst 2' 'frags 2' 'xmit_mode queue_xmit'; do
			: >$tracing/trace
			pktgen out 'count 4' 'pkt_size 200' 'clone_skb 4' "$settings"
			read_trace
			expect "${stories[*]}" ' ffff ffff ffff ffff' "$writer, $settings"
		done
	done
}

test_frame_of_an_invalid_length_is_dropped()
{
	local words=(via packet size 450 tap eth0)

	setup 'length log length stolen'
	load_xmit
	ip link set eth0 mtu 500
	peer_tc length
	only "$1"
	expect_story egress 'length=514 delivered' "${words[@]}" port 514
	expect_story egress 'length=60 delivered' "${words[@]}" port 60
	expect_story egress 'refused length=492 delivered' "${words[@]}" port 13
	expect_story egress 'PKT_TOO_BIG ENOBUFS' "${words[@]}" port 519
}
variants test_frame_of_an_invalid_length_is_dropped resize resize_skb

# The helper makes one frame of the segments, even when it leaves the length as it is.
test_resized_gso_packet_is_never_an_oversized_frame()
{
	setup
	load_xmit
	ip link set eth0 mtu 500
	only resize_skb
	expect_story egress 'PKT_TOO_BIG ENOBUFS' size 400 segments 2 count 2 port 842
	expect_story egress 'PKT_TOO_BIG ENOBUFS' size 400 segments 2 count 2 port 800
}

test_program_cannot_change_the_queue()
{
	local event=$tracing/events/net/net_dev_start_xmit/enable

	setup 'queue log queue'
	load_xmit
	add_bpf xmit misqueue_skb queue
	defer eval "echo 0 >$event"
	echo 1 >$event
	expect_passed egress 1 9000
	expect_match "$(<$tracing/trace)" '*queue=200*dev=eth0 queue_mapping=0 *'
}

test_xdp_frame_that_grows_past_the_mtu_is_dropped()
{
	setup_xmit 'length log length stolen'
	peer_tc length
	only push_tag
	ip link set eth0 mtu 500
	expect_story egress 'length=514 delivered' "${as_frame[@]}" size 472 tap eth0
	add_bpf xmit push_tag
	expect_passed egress '1 0' "$xdp_devmap" "${as_frame[@]}" size 464 tap eth0 \
		'then' at peer0 "${as_frame[@]}" size 472 tap eth0
}

# A veth's peer trusts an unfinished checksum, so an entry that only reads checks it too.
test_writer_gets_finished_checksums_and_keeps_them_right()
{
	setup
	load_xmit
	add_bpf xmit 'verify last'
	expect_story egress 'wrong delivered'
	only translate
	expect_story egress 'right delivered'
	expect_story egress 'right right delivered delivered' segments 2 count 2
}

test_xdp_program_sees_and_changes_vlan_tags()
{
	setup 'vlan log name'
	load_xmit
	add_vlan
	hookctl -n peer0 attach dev vlan ingress pinned "$bpf/vlan"
	only see
	expect_story egress '8100:68 vlan delivered' to 10.0.7.2
	only see_frags
	expect_story egress '8100:68 vlan delivered' to 10.0.7.2
	only pop_tag
	add_bpf xmit see
	expect_story egress '0800:64 delivered' to 10.0.7.2
	only push_tag
	expect_story egress '8100:68 vlan delivered'
}

test_what_does_not_belong_at_a_point_is_refused()
{
	local before kind

	add_dummies eth0
	ip tuntap add raw0 mode tun
	load_xmit
	before=$(state)
	for kind in tcx tc nft; do
		refused 2 'Only bpf and module entries run at xmit' place xmit "$kind first"
	done
	refused 2 'XDP programs run only at xmit' add_bpf ingress pass
	refused 2 'XDP programs run only at xmit' add_bpf egress pass
	refused 2 'no effect on an XDP program' add_bpf xmit 'pass on-ok skip all'
	refused 2 'no effect on an XDP program' add_bpf xmit 'pass bypass bpf'
	refused 2 'link type of raw0' change_on raw0 xmit "attach pinned $bpf/pass"
	refused 2 'fills a program array' change_on eth0 xmit "attach obj $objects/xmit.bpf.o prog pass"
	expect "$(state)" "$before"
}

run_tests "$@"
