#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bypass flags: who sets them, what they skip, and how they travel.
# modes: jit loop
#
# The kinds are tcx 1, tc 2, nft 4, bpf 8 and module 0x10, and the scopes here 1 and egress 2.
# A port of 0x8SKK asks bypass.bpf.c for scope S and kinds KK, and its "show" logs HERE/EGRESS.
#
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# An nft rule logs through a tc filter on another device, which flags are not to skip.
setup_flags()
{
	setup_kinds
	load_bypass
	change_on nft egress 'place tc mandatory'
}

# setup_router [PROGRAM...]: from peer1 through eth1 to the egress of eth0, which has each kind.
setup_router()
{
	setup_kinds "$@"
	add_peer 1
	forward
	add_kind egress tcx tc nft bpf
}

# on_eth1 'VERB WORD...'...
on_eth1()
{
	change_on eth1 ingress "$@"
}

test_program_chooses_the_kinds_for_each_packet()
{
	local all='x tc nft b'

	[ "$1" = ingress ] || all='nft x tc b'
	setup_flags
	add_kind "$1" tcx tc nft bpf
	load_module "$sample_module" egress="${point_ids[$1]}"
	add_bpf "$1" 'set first'
	expect_story "$1" "$all delivered"
	expect_story "$1" "${all/x /} delivered" port 0x8101
	expect_story "$1" "${all/tc /} delivered" port 0x8102
	expect_story "$1" "${all/nft /} delivered" port 0x8104
	expect_story "$1" "${all/ b/} delivered" port 0x8108
	expect_story "$1" "$all delivered" port 0x8110
	expect_story "$1" delivered port 0x831f
	expect_story "$1" "$all delivered" port 0x821f
	look "$1"
	for all in tcx:x tc:1/bpf/tc nft:netdev/t/nft bpf:b module:ports; do
		expect "${counts[$all]}" '6 6 0 0 0 2' $all
	done
}
each_direction test_program_chooses_the_kinds_for_each_packet

test_programs_of_every_kind_can_set_them()
{
	setup 'nft log name'
	load_bypass
	add_nft eth0 ingress nft 'dup to nft'
	case $1 in
	tcx) add_tcx eth0 ingress set ;;
	classifier) add_tc eth0 ingress 1 set ;;
	action) add_filters eth0 ingress "$(act set_action)" ;;
	esac
	expect_story ingress 'nft delivered' port 0x8101
	expect_story ingress delivered port 0x8104
}
variants test_programs_of_every_kind_can_set_them tcx classifier action

test_program_reads_and_clears_them()
{
	setup_flags
	add_kind ingress tc nft
	add_bpf ingress 'set name change mandatory' 'show mandatory' 'show_either mandatory'
	expect_story ingress '0/0 0 tc nft delivered'
	expect_story ingress '2/0 2 nft delivered' port 0x8102
	expect_story ingress '0/14 14 tc nft delivered' port 0x8214
	expect_story ingress 'error=-22 0/0 0 tc nft delivered' port 0x8004
	expect_story ingress 'error=-22 0/0 0 tc nft delivered' port 0x8504
	expect_story ingress 'error=-22 0/0 0 tc nft delivered' port 0x8184

	change ingress "replace name change pinned $bpf/clear mandatory"
	expect_story ingress '1f/1f 1f delivered'
	expect_story ingress '1b/1f 1f nft delivered' port 0x8104
	expect_story ingress '1f/19 1f delivered' port 0x8206
	expect_story ingress '0/0 0 tc nft delivered' port 0x831f
	expect_story ingress 'error=-22 1f/1f 1f delivered' port 0x8704
}

test_later_program_takes_back_an_earlier_ones_flags()
{
	setup_flags
	add_kind ingress nft
	add_tcx eth0 ingress skip_nft
	expect_story ingress '4/4 delivered'
	add_tc eth0 ingress 1 clear
	expect_story ingress '4/4 nft delivered' port 0x8104
}

test_module_sets_reads_and_clears_them()
{
	local parameters=/sys/module/placed_hook/parameters

	setup_router
	load_module "$placed_hook" devs=eth1 verdict="${verdict_ids[cont]}" scope=2 set=6
	expect_story egress 'x b delivered' from peer1
	expect "$(<$parameters/found)" 6
	echo 2 >$parameters/clear
	expect_story egress 'x tc b delivered' from peer1
	expect "$(<$parameters/found)" 4

	echo 1 >$parameters/scope
	add_nft eth1 ingress firewall drop
	expect_passed egress 0 9000 from peer1
	on_eth1 'place module first'
	expect_story egress 'nft x tc b delivered' from peer1
}

test_option_sets_them_on_ok_in_its_scope()
{
	setup_router 'in log name'
	add_filters eth1 ingress 'pref 1 u32 match ip dport 9001 0xffff action ok'
	on_eth1 "attach pinned $bpf/in" 'place tc bypass nft,bpf'
	expect_story egress 'in nft x tc b delivered' from peer1
	expect_story egress 'x tc delivered' from peer1 port 9001
	on_eth1 'place tc bypass nft,bpf here'
	expect_story egress 'nft x tc b delivered' from peer1 port 9001
	on_eth1 'place tc bypass tcx,bpf egress'
	expect_story egress 'in nft tc delivered' from peer1 port 9001
	look egress
	expect "${counts[nft:netdev/t/nft]}, ${counts[bpf:b]}" '3 3 0 0 0 1, 2 2 0 0 0 2'
}

# add_marker KIND: on eth1, rules that mark by port. The last two also send the packet on.
add_marker()
{
	local port='pref 1 u32 match ip dport' mark='0xffff action skbedit mark'

	case $1 in
	tc)
		add_filters eth1 ingress "$port 9001 $mark 0x101 continue" \
			"$port 9002 $mark 0x102 continue" \
			"$port 9003 $mark 1 action mirred egress redirect dev eth0" \
			"$port 9005 $mark 1 action mirred egress mirror dev eth0"
		;;
	nft)
		add_nft eth1 ingress marker 'udp dport 9001 meta mark set 0x101
			udp dport 9002 meta mark set 0x102
			udp dport 9003 meta mark set 1 fwd to eth0
			udp dport 9005 meta mark set 1 dup to eth0'
		;;
	esac
}

test_option_sets_them_when_its_entry_changes_the_mark()
{
	local copy=x

	setup_router 'in log name' 'premark port 9004 mark 0x101'
	add_marker "$1"
	add_tcx eth1 ingress premark
	on_eth1 "attach pinned $bpf/in" "place $1 bypass nft,tc,bpf mark 1/0xff"
	expect_story egress 'in nft x tc b delivered' from peer1 port 9000
	expect_story egress 'x delivered' from peer1 port 9001
	expect_story egress 'in nft x tc b delivered' from peer1 port 9002
	expect_story egress 'x delivered' from peer1 port 9003 via packet
	# A copy goes first. It keeps eth1's MAC address, so the peer takes only the original.
	follow from peer1 at peer0 to 10.0.0.2 port 9005
	[ "$1" = tc ] || copy='*'
	expect_match "${stories[*]}" "$copy x OTHERHOST delivered"
	# Another entry's mark does not count.
	expect_story egress 'in nft x tc b delivered' from peer1 port 9004
}
variants test_option_sets_them_when_its_entry_changes_the_mark tc nft

test_sockets_mark_sets_none()
{
	setup 'x log name'
	add_nft eth0 egress marker 'udp dport 9001 meta mark set 1'
	add_tcx eth0 egress x
	place egress 'nft bypass tcx mark 1/0xff'
	expect_story egress delivered port 9001
	expect_story egress 'x delivered' mark 1
	expect_story egress 'x delivered' mark 0xffffffff
	expect_story egress 'x delivered' mark 1 via packet
}

test_they_travel_to_the_next_egress()
{
	local words=(from peer1 via packet)

	setup_router 'turn redirect eth0' 'neigh redirect-neigh eth0'
	load_bypass
	add_bpf egress 'show mandatory'
	on_eth1 "attach pinned $bpf/set first"
	case $1 in
	routing) words=(from peer1) ;;
	bridge) printf 'link %s\n' 'add br0 up type bridge' 'set eth'{0,1}' master br0' | ip -b - ;;
	redirect) on_eth1 "attach pinned $bpf/turn" ;;
	redirect_neigh) on_eth1 "attach pinned $bpf/neigh" ;;
	fwd) add_nft eth1 ingress turn 'fwd to eth0' ;;
	esac
	expect_story egress '0/0 nft x tc b delivered' "${words[@]}" port 0x8101
	expect_story egress '6/0 x b delivered' "${words[@]}" port 0x8206
}
variants test_they_travel_to_the_next_egress routing bridge redirect redirect_neigh fwd

test_they_end_with_that_egress()
{
	setup_router 'upper log name'
	load_bypass
	ip -b - <<-END
	link add upper up link eth0 type macvlan
	neighbour add 10.0.0.2 lladdr 02:00:0a:00:00:02 dev upper
	route add 10.0.0.2 dev upper
	END
	add_tcx eth1 ingress set
	# With no pipeline, and then with one, whose own flags end too.
	expect_story egress 'nft x tc b delivered' from peer1 port 0x821f
	add_tc upper egress 1 upper
	expect_story egress 'upper nft x tc b delivered' from peer1 port 0x8204
	expect_story egress 'nft x tc b delivered' from peer1 port 0x821f
	add_tcx upper egress skip_nft
	expect_story egress '4/4 upper nft x tc b delivered'
}

test_redirect_from_an_egress_carries_only_what_was_set_there()
{
	setup_router 'turn redirect eth0'
	load_bypass
	ip -b - <<-END
	link add first address 02:00:0a:00:00:02 up type dummy
	route add 10.0.0.2 dev first
	END
	on_eth1 'attach filter udp ok bypass tcx egress'
	change_on first egress "attach pinned $bpf/"{set,turn}
	expect_story egress 'nft x tc b delivered' from peer1 port 0x8104
	expect_story egress 'x tc b delivered' from peer1 port 0x8204
}

test_option_is_shown_and_outlives_a_reload()
{
	setup_router
	on_eth1 'place nft bypass nft,tc mark 1/0xff' 'attach name a filter tcp ok bypass tcx here'
	add_marker nft
	nft delete chain netdev t marker
	add_marker nft
	expect_story egress 'x b delivered' from peer1 port 9001
	expect "$(pipeline eth1 ingress '.entries[].bypass')" '{"kinds":["tcx"],"scope":["here"]}
{"kinds":["tc","nft"],"scope":["here","egress"],"mark":1,"mask":255}'
}

test_option_that_cannot_be_honoured_is_refused()
{
	local before attach=(hookctl attach dev eth0 ingress)

	add_dummies eth0
	mkprog idle
	before=$(state)
	refused 2 'needs a mark on nft' place ingress 'nft bypass tc'
	refused 2 'needs a mark on an observer' place ingress 'tc observer bypass nft'
	refused 2 'needs a mark on an observer' add_bpf ingress 'idle observer bypass nft'
	refused 2 'no effect on a filter that drops' "${attach[@]}" filter udp drop bypass nft
	refused 2 'cannot watch the mark' "${attach[@]}" filter udp ok bypass nft mark 1/1
	refused 2 'egress has no effect at xmit' add_bpf xmit 'idle bypass bpf egress'
	refused 1 "unknown kind 'xdp'" place ingress 'tc bypass xdp'
	refused 1 'missing the kinds' place ingress 'tc bypass'
	refused 1 'at least one kind' place ingress 'tc bypass none'
	refused 1 mark place ingress 'tc bypass nft mark x/1'
	refused 1 'mask that*covers it' place ingress 'tc bypass nft mark 2/1'
	refused 2 'optional is for attachments' place ingress 'bpf optional'
	expect "$(state)" "$before"
}

run_tests "$@"
