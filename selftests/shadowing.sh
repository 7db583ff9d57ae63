#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Agents that hide each other's hooks, and the placements that cure it.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_filter_behind_a_tcx_pass_works_once_it_is_placed_first()
{
	setup 'pass ok'
	add_tcx eth0 ingress pass
	add_filters eth0 ingress 'pref 1 flower src_mac 02:00:0a:00:00:02 action drop'
	expect_passed ingress 5 9000 count 5
	look ingress
	expect "${counts[tcx:pass]}, ${counts[tc:1/flower]}" '5 0 5 0 0 0, 0 0 0 0 0 5'
	place ingress 'tc first'
	expect_passed ingress 0 9000 count 5
}

test_dscp_is_set_behind_a_tc_pass_that_skips_none()
{
	setup 'pass ok' 'class log tc_index'
	load_programs
	add_filters eth0 egress "pref 1 $(da pass) classid 1:5" "pref 272 $(da programs/set_dscp)"
	peer_tc class
	hookctl -n peer0 attach dev eth0 ingress filter 'ip[1] != 0xb8' drop last
	expect_story egress 'class=5 HOOKCHAIN_ENTRY'
	place egress 'tc:1/* on-ok skip none'
	expect_story egress 'class=5 delivered'
}

test_monitor_that_says_ok_hides_nothing_as_an_observer()
{
	setup 'watch ok' 'deny port 23 drop'
	add_tcx eth0 ingress watch deny
	expect_passed ingress 1 23
	place ingress 'tcx:watch observer'
	expect_passed ingress '0 1' 23,9000
	look ingress
	expect "${counts[tcx:watch]}, ${counts[tcx:deny]}" '3 2 1 0 0 0, 2 1 0 1 0 1'
}

test_observer_sees_what_another_redirects_after_either_restarts()
{
	setup 'sink log name' 'turn redirect sink' 'watch log name'
	add_tcx eth0 ingress turn watch
	expect_story ingress sink
	place ingress 'tcx:watch observer'
	expect_story ingress 'watch sink'

	# del_tcx detaches the one that came last, so each takes a turn at being the newer.
	del_tcx eth0 ingress
	add_tcx eth0 ingress watch
	expect_story ingress 'watch sink'
	del_tcx eth0 ingress
	del_tcx eth0 ingress
	add_tcx eth0 ingress watch turn
	expect_story ingress 'watch sink'
	del_tcx eth0 ingress
	add_tcx eth0 ingress turn
	expect_story ingress 'watch sink'
}

run_tests "$@"
