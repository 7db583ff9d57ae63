#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookchain can allocate nothing at all, for a while. Additions fail, removals succeed, no packet
# passes that should not, and a worker puts things right afterwards.
# shellcheck source=selftests/failures/lib.sh
. "$(dirname "$0")/failures/lib.sh"

# recover DEV POINT: memory is back, and the point opens.
recover()
{
	fail_all 0
	wait_until is_open "$2" "$1"
}

is_open()
{
	! has_mode closed "$@"
}

test_entry_goes_and_does_not_come_back()
{
	setup_failures
	choose_kind "$1"
	eval "$add"
	expect_passed ingress '1 0 0' 9000,9001,9002
	starve
	eval "$remove"
	expect_injected
	expect_passed ingress '1 1 0' 9000,9001,9002
	refused '[1-9]*' '' eval "$add"
	expect_passed ingress '1 1 0' 9000,9001,9002
	fail_all 0
	wait_until has_mode jit ingress
	expect_passed ingress '1 1 0' 9000,9001,9002
}
variants test_entry_goes_and_does_not_come_back tcx tc flower nft bpf module

test_entry_is_no_longer_excused_by()
{
	setup_failures
	add_bpf ingress guard
	place ingress "bpf:guard $1"
	expect_passed ingress 1 9001
	starve
	change ingress 'unplace bpf:guard'
	expect_injected
	expect_passed ingress 0 9001
	recover eth0 ingress
	expect_passed ingress '1 0' 9000,9001
}
variants test_entry_is_no_longer_excused_by disabled observer

test_chain_that_is_renamed_into_a_mandatory_placement_is_not_skipped()
{
	setup_failures
	mkprog 'eager ok'
	add_tcx eth0 ingress eager
	add_nft eth0 ingress draft 'udp dport 9001 drop'
	place ingress 'tcx bypass nft' 'nft:netdev/t/guard mandatory'
	expect_passed ingress 1 9001
	starve
	nft rename chain netdev t draft guard
	expect_passed ingress 0 9001
	recover eth0 ingress
	expect_passed ingress '1 0' 9000,9001
}

test_program_that_has_left_its_filter_meets_no_requirement()
{
	setup_failures
	add_filters eth0 ingress "pref 1 handle 1 $(da other)" "pref 1 handle 2 $(da guard)"
	place ingress 'tc:1/bpf/guard required'
	expect_passed ingress '1 0' 9000,9001
	starve
	tc filter del dev eth0 ingress pref 1 handle 2 bpf
	expect_passed ingress '0 0' 9000,9001
}

test_container_deletes_a_rule_of_the_hosts_filter()
{
	local rule='dev eth0 ingress pref 1 protocol ip handle'

	aim_at 'hookchain_.*'
	add_container
	tc -n peer0 -b - <<-END
	qdisc add dev eth0 clsact
	filter add $rule 1 flower ip_proto udp dst_port 9001 action drop
	filter add $rule 2 flower ip_proto udp dst_port 9002 action drop
	END
	starve
	as_container tc -b - <<<"filter del $rule 1 flower"
	expect_injected
	expect_passed egress '1 1 0' 9000,9001,9002
}

test_promotion_is_made_up_for()
{
	setup_failures
	add_nft eth0 ingress draft
	place early 'nft:netdev/t/c required'
	failing 1 'nft rename chain netdev t draft c'
	expect "$status $injected" '0 1'
	recover eth0 early
	expect "$listed" nft:netdev/t/c
}

test_device_is_closed_until_it_has_its_standing_line()
{
	setup_failures
	choose_arrival "$1"
	hookctl attach dev wan0 egress pinned "$bpf/guard" standing
	ip link add wan0 type dummy
	$leave
	starve
	$arrive
	ip link set wan0 up
	send_raw via packet dev wan0
	expect "$(</sys/class/net/wan0/statistics/tx_packets)" 0
	recover wan0 egress
	has_guard wan0 egress
	send_raw via packet dev wan0
	expect "$(</sys/class/net/wan0/statistics/tx_packets)" 1
}
variants test_device_is_closed_until_it_has_its_standing_line create rename move

test_device_goes_with_all_its_entries()
{
	setup_failures
	add_tcx eth0 ingress guard
	add_nft eth0 ingress c
	place early nft
	change xmit 'attach name last filter udp drop'
	starve
	ip link del eth0
	expect_injected
	rm "$bpf"/{guard,other}
	wait_until programs_are_gone '@(guard|other)'
}

test_packet_that_a_filter_cannot_look_into_is_dropped()
{
	setup_failures
	change egress "attach name guard filter 'port 9001' drop"
	send egress via packet vlan 7
	look egress
	expect "${counts[bpf:guard]}" '1 1 0 0 0 0'
	starve
	send egress via packet vlan 7
	expect_injected
	look egress
	expect "${counts[bpf:guard]}" '2 1 0 1 0 0'
}

test_packet_that_a_trace_cannot_record_passes_and_is_counted()
{
	local trace

	setup_failures
	hookctl trace dev eth0 ingress &>"$tmp/trace" &
	trace=$!
	wait_until is_traced
	starve
	expect_passed ingress '1 0' 9000,9002
	fail_all 0
	kill $trace
	wait $trace
	expect_match "$(<"$tmp/trace")" '*lost 2 records*'
}

is_traced()
{
	send ingress
	grep -q 9000 "$tmp/trace"
}

run_tests "$@"
