#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What BPF programs see and set, as tcx programs and as cls_bpf filters.
# modes: jit loop
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# expect_tc_index N [WORD...]: as the next kind sees it on ingress, and the peer on egress.
expect_tc_index()
{
	expect_both "nft=$1 delivered" "${@:2}"
}

watch_tc_index()
{
	setup 'nft log tc_index' "$@"
	add_nft eth0 ingress watch 'dup to nft'
	peer_tc nft
}

test_only_tcx_pass_sets_tc_index()
{
	watch_tc_index 'first classid 7' 'second digit 1 ok,cont,42'
	both_tcx first second
	expect_tc_index 7 port 9000
	expect_tc_index 0 port 9001
	expect_tc_index 0 port 9002
}

test_tc_ok_sets_tc_index_from_the_class()
{
	watch_tc_index 'stale classid 3' 'plain port 9001 ok' 'classed port 9002 ok' \
		'chooser port 9003 classid 7 ok' 'undecided classid 8'
	both_tcx stale
	both_tc add "pref 1 $(da undecided)" "pref 2 $(da plain)" \
		"pref 3 $(da classed) classid 1:5" "pref 4 $(da chooser) classid 1:5" \
		'pref 5 u32 match ip dport 9004 0xffff classid 1:9 action ok' \
		'pref 5 u32 match ip dport 9005 0xffff classid 1:9 action pipe'
	expect_tc_index 0 port 9000
	expect_tc_index 0 port 9001
	expect_tc_index 5 port 9002
	expect_tc_index 7 port 9003
	expect_tc_index 9 port 9004
	expect_tc_index 0 port 9005
}

test_without_direct_action_the_result_is_a_class()
{
	# 0 is no match and -1 the filter's class. 2 would be a drop in direct action.
	watch_tc_index 'classify digit 1 0,-1,2'
	both_tc add "pref 1 bpf pinned $bpf/classify classid 1:5" 'pref 2 matchall action drop'
	expect_both drop port 9000
	expect_tc_index 5 port 9001
	expect_tc_index 2 port 9002
}

test_classic_bpf_filter_runs_its_action()
{
	# ldh [36]; jeq #9001; ret #-1; ret #0
	local port_9001='4,40 0 0 36,21 0 1 9001,6 0 0 4294967295,6 0 0 0'

	setup 'x log name'
	both_tcx x
	both_tc add "pref 1 bpf bytecode '$port_9001' action drop"
	expect_both 'x delivered'
	expect_both 'x drop' port 9001
}

test_filter_runs_all_its_programs_as_they_change()
{
	setup 'a log name' 'b log name port 9001 drop' 'c log name' 'z log name'
	both_tc add "pref 1 handle 1 $(da a)" "pref 2 $(da z)"
	expect_both 'a z delivered'
	both_tc add "pref 1 handle 2 $(da b)"
	expect_both 'b a z delivered'
	expect_both 'b drop' port 9001
	both_tc del 'pref 1 handle 1 bpf'
	expect_both 'b z delivered'
	both_tc replace "pref 1 handle 2 $(da c)"
	expect_both 'c z delivered'
	both_tc replace "pref 1 handle 2 bpf pinned $bpf/a action drop"
	expect_both 'a drop'
}

test_programs_see_the_mac_header_and_others_their_own_offsets()
{
	local seen='type=0800 length=64 meta=0'

	setup 'type log ethertype' 'length log length' 'meta log meta' \
		'nft log name' 'action action log ethertype'
	both_tcx type length meta
	both_tc add "pref 1 $(da type)" "pref 2 $(da length)" "pref 4 $(da meta)" \
		'pref 5 u32 match ip dport 9001 0xffff action drop' "pref 6 $(act action)" \
		'pref 7 protocol ip flower ip_proto udp dst_port 9002 action drop' \
		"pref 8 $(da type)"
	both_nft 'ether type ip udp dport 9000 dup to nft'
	expect_story ingress "$seen $seen action=0800 type=0800 nft delivered"
	expect_story egress "nft $seen $seen action=0800 type=0800 delivered"
	expect_both "$seen $seen drop" port 9001
	expect_both "$seen $seen action=0800 drop" port 9002
}

test_wire_length_includes_the_mac_header_only_on_egress()
{
	setup 'wire log wire-length'
	both_tcx wire
	both_tc add "pref 1 $(da wire)"
	expect_story ingress 'wire=50 wire=50 delivered'
	expect_story egress 'wire=64 wire=64 delivered'
}

test_next_program_sees_a_reallocated_packet()
{
	setup 'grow1 port 9001 edit grow' 'grow2 port 9002 edit grow' 'grow3 port 9003 edit grow' \
		'length log length' 'type log ethertype'
	both_tcx grow1 length grow2
	both_tc add "pref 1 $(da length)" "pref 2 $(da grow3)" "pref 3 $(da length)" \
		"pref 4 $(da type)"
	expect_both 'length=1064 length=1064 length=1064 type=0800 delivered' port 9001
	expect_both 'length=64 length=1064 length=1064 type=0800 delivered' port 9002
	expect_both 'length=64 length=64 length=1064 type=0800 delivered' port 9003
}

# The second push moves a tag into the frame, which makes the MAC header longer.
test_helpers_may_change_the_mac_length()
{
	setup 'push1 edit push-vlan' 'push2 edit push-vlan' 'pop edit pop-vlan' 'type log ethertype'
	both_tcx push1 push2 type
	both_tc add "pref 1 $(da type)" "pref 2 $(da pop)" "pref 3 $(da type)" \
		"pref 4 $(da push1)" "pref 5 $(da type)" "pref 6 $(da pop)" "pref 7 $(da pop)" \
		'pref 8 protocol ip u32 match ip dport 9001 0xffff action drop'
	expect_both 'type=8100 type=8100 type=0800 type=8100 delivered'
	expect_both 'type=8100 type=8100 type=0800 type=8100 drop' port 9001
}

test_redirect_target_lasts_from_tcx_to_tc()
{
	setup 'sink log name' 'aim port 9001 redirect sink cont' 'fire 7'
	both_tcx aim
	both_tc add "pref 1 $(da fire)"
	expect_both sink port 9001
	# With no target the redirect fails, and the sender is not told.
	expect_both NOT_SPECIFIED
}

run_tests "$@"
