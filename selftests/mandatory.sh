#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a mandatory entry of each kind does not yield to, and the one thing that it does.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# add_guards POINT: each kind drops a port of its own.
guarded_ports=9000,9001,9002,9003,9004,9005
add_guards()
{
	mkprog 'guard_x port 9001 drop' 'guard_tc port 9002 drop' 'guard_b port 9004 drop'
	add_tcx eth0 "$1" guard_x
	add_tc eth0 "$1" 50 guard_tc
	add_nft eth0 "$1" guard 'udp dport 9003 drop'
	add_bpf "$1" guard_b
	load_module "$sample_module" egress="${point_ids[$1]}" drop=9005
}

# make_mandatory POINT [WORD...]
make_mandatory()
{
	local selectors=('tcx:guard*' 'tc:50/*' nft 'bpf:guard*' module)

	place "$1" "${selectors[@]/%/ mandatory ${*:2}}"
}

test_ok_and_bypass_flags_do_not_skip_it()
{
	local way

	add_peer 0
	add_guards "$1"
	for way in 'on-ok skip all' 'on-ok skip none bypass tcx,tc,nft,bpf,module here'; do
		change "$1" "replace name pass filter udp ok optional first $way"
		expect_passed "$1" '1 1 1 1 1 1' $guarded_ports
		make_mandatory "$1" last
		expect_passed "$1" '1 0 0 0 0 0' $guarded_ports
		change "$1" 'unplace '{'tcx:guard*','tc:50/*',nft,'bpf:guard*',module}
	done
}

test_ok_of_its_own_kind_does_not_skip_it()
{
	setup 'x ok' 'tc ok' 'b ok' 'odd pipe'
	add_tcx eth0 "$1" x
	add_tc eth0 "$1" 1 tc
	add_bpf "$1" b 'b name like_module owner sample first'
	add_guards "$1"
	expect_passed "$1" '1 1 1 0 1 1' $guarded_ports
	make_mandatory "$1" last
	expect_passed "$1" '1 0 0 0 0 0' $guarded_ports
	# Now tc's ok has its turn, and then a code that ends only its own kind.
	place "$1" 'tcx:x disabled'
	expect_passed "$1" '1 0 0 0 0 0' $guarded_ports
	place "$1" 'tc:1/* disabled'
	add_tcx eth0 "$1" odd
	add_tc eth0 "$1" 2 odd
	expect_passed "$1" '1 0 0 0 0 0' $guarded_ports
}

test_it_runs_ahead_of_an_earlier_redirect()
{
	local port

	setup 'sink log name'
	mkprog 'turn redirect sink'
	add_tcx eth0 "$1" turn
	add_guards "$1"
	place "$1" 'tcx:turn first'
	route_of "$1"
	follow "${route[@]}" port $guarded_ports
	expect "${stories[*]}" 'sink sink sink sink sink sink'
	make_mandatory "$1"
	follow "${route[@]}" port $guarded_ports
	expect "${stories[9000]}" sink
	for port in 900{1..5}; do
		expect_match "${stories[$port]}" '[A-Z]*' "port $port"
	done
}

test_mandatory_tc_filters_make_an_allow_list()
{
	add_peer 0
	add_filters eth0 "$1" 'pref 1 matchall action ok' \
		'pref 11 protocol ip flower ip_proto udp dst_port 9001 action ok' \
		'pref 12 protocol ip u32 match ip dport 9002 0xffff action ok' \
		'pref 13 protocol ip flower ip_proto udp dst_port 9003 action goto chain 1' \
		'chain 1 matchall action ok' 'pref 19 matchall action drop'
	place "$1" 'tc:1?/* mandatory' 'tc:1/* before tc:11/*'
	expect_passed "$1" '0 1 1 1' 9000,9001,9002,9003
	expect_passed "$1" '0 1 1 1' 9000,9001,9002,9003 via bypass
	expect_passed "$1" '0 1 1 1' 9000,9001,9002,9003 via xdp
	# Their ok is no reason for a mandatory entry of another group to yield.
	change "$1" "attach filter 'port 9002' drop last" 'place tc:1?/* mandatory on-ok skip all'
	expect_passed "$1" '0 1 0 1' 9000,9001,9002,9003
}

test_ok_of_mandatory_tcx_does_not_skip_mandatory_tc()
{
	setup 'x port 9001 ok' 'deny drop' 'tc log name'
	add_tcx eth0 "$1" x deny
	add_tc eth0 "$1" 1 tc
	place "$1" {tcx,tc}' mandatory'
	expect_passed "$1" 0 9000
	expect_story "$1" 'tc delivered' port 9001
}

# setup_trip POINT: entries of each kind, and a tc filter that redirects to ifb.
setup_trip()
{
	ip link add shaper up type ifb
	setup_kinds 'ifb log name'
	add_tc shaper egress 1 ifb
	add_kind "$1" tcx tc nft bpf
	add_filters eth0 "$1" 'pref 2 matchall action mirred egress redirect dev shaper'
}

test_it_meets_a_packet_once_on_either_side_of_ifb()
{
	local all='x tc nft b' selectors=(tcx 'tc:1/*' nft bpf)

	[ "$1" = ingress ] || all='nft x tc b'
	setup_trip "$1"
	place "$1" "${selectors[@]/%/ mandatory}"
	expect_story "$1" "$all ifb delivered"
	place "$1" "${selectors[@]/%/ mandatory last}"
	expect_story "$1" "ifb $all delivered"
	place "$1" 'tcx mandatory' 'bpf mandatory'
	expect_story "$1" "x b ifb $([ "$1" = ingress ] && echo tc nft || echo nft tc) delivered"
}

test_its_action_still_drops_after_ifb()
{
	setup_trip "$1"
	add_filters eth0 "$1" 'pref 3 u32 match ip dport 9001 0xffff action drop'
	expect_passed "$1" '1 1' 9000,9001
	place "$1" 'tc:3/* mandatory last'
	expect_passed "$1" '1 0' 9000,9001
}

test_its_own_redirect_to_ifb_does_not_loop()
{
	setup_trip "$1"
	place "$1" 'tc mandatory' 'bpf mandatory' 'tcx disabled' 'nft disabled'
	expect_story "$1" 'tc ifb b delivered'
}

each_direction test_ok_and_bypass_flags_do_not_skip_it test_ok_of_its_own_kind_does_not_skip_it \
	test_it_runs_ahead_of_an_earlier_redirect test_mandatory_tc_filters_make_an_allow_list \
	test_ok_of_mandatory_tcx_does_not_skip_mandatory_tc \
	test_it_meets_a_packet_once_on_either_side_of_ifb test_its_action_still_drops_after_ifb \
	test_its_own_redirect_to_ifb_does_not_loop

test_flags_from_an_ingress_do_not_skip_it_on_egress()
{
	add_peer 0 1
	forward
	add_guards egress
	hookctl attach dev eth1 ingress filter udp ok bypass tcx,tc,nft,bpf,module egress
	expect_passed egress '1 1 1 1 1 1' $guarded_ports from peer1
	make_mandatory egress
	expect_passed egress '1 0 0 0 0 0' $guarded_ports from peer1
}

test_mandatory_chain_sees_what_redirect_peer_would_take()
{
	add_peer 0 1
	mkprog 'hop redirect-peer eth1'
	add_tcx eth0 ingress hop
	add_nft eth0 ingress firewall 'udp dport 23 drop'
	expect_passed ingress '1 1' 22,23 to 10.0.1.2 at peer1
	expect "$(nft_runs firewall)" 0
	place ingress 'nft mandatory'
	expect_passed ingress '1 0' 22,23 to 10.0.1.2 at peer1
	look ingress
	expect "$(nft_runs firewall), ${counts[nft:netdev/t/firewall]}" '2, 2 1 0 1 0 0'
}

# expect_dhcp 'N N': the requests that leave a packet socket, without and with the qdisc bypass.
expect_dhcp()
{
	local request=(src 0.0.0.0 to 255.255.255.255 mac ff:ff:ff:ff:ff:ff size 300 port 67
		       at peer0 tap eth0)

	expect_passed egress "$1" 67 "${request[@]}" via packet 'then' "${request[@]}" via bypass
}

test_dhcp_request_from_a_packet_socket_is_dropped()
{
	local selector=$1 without='0 0'

	setup 'deny port 67 drop'
	expect_dhcp '1 1'
	case $1 in
	tcx) add_tcx eth0 egress deny; without='0 1' ;;
	tc)
		add_filters eth0 egress 'protocol ip flower ip_proto udp dst_port 67 action drop'
		without='0 1'
		;;
	nft) add_nft eth0 egress deny 'udp dport 67 drop' ;;
	bpf) add_bpf egress deny ;;
	filter) change egress "attach filter 'udp port 67' drop optional"; selector=bpf ;;
	module) load_module "$sample_module" egress=1 drop=67 ;;
	esac
	expect_dhcp "$without"
	place egress "$selector mandatory"
	expect_dhcp '0 0'
}
variants test_dhcp_request_from_a_packet_socket_is_dropped tcx tc nft bpf filter module

run_tests "$@"
