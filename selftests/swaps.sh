#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Entries of every kind come and go under numbered traffic on two CPUs.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

swap_everything()
{
	add_tcx eth0 "$1" swap_x
	add_tc eth0 "$1" 1 swap_tc
	add_nft eth0 "$1" c
	insmod "$sample_module" egress="$2"
	change "$1" "attach pinned $bpf/swap_b before tc" "replace name guard pinned $bpf/guard2" \
		'place nft after tc' 'place tcx observer'
	settle
	change "$1" 'unplace nft' 'unplace tcx' "replace name guard pinned $bpf/guard1" \
		'detach name swap_b'
	rmmod hookchain_sample
	nft flush ruleset
	tc filter del dev eth0 "$1"
	del_tcx eth0 "$1"
}

# CPU 0's packets must all pass, and CPU 1's must all be dropped by the guard.
test_no_packet_is_lost_or_leaked_and_counters_add_up()
{
	local egress=0 passed

	[ "$1" = ingress ] || egress=1
	add_peer 0
	mkprog head tail 'guard1 port 9001 drop' 'guard2 port 9001 drop' 'leak port 9001 drop' \
		swap_{x,tc,b}
	add_bpf "$1" 'head mandatory' 'guard1 name guard' 'leak last' 'tail last'
	# Adding or deleting a qdisc stops the device's queues, which loses packets on stock too.
	add_filters eth0 "$1"
	flood "$1" 0 1
	swap_everything "$1" $egress
	stop_traffic

	look "$1"
	passed="$received $received 0 0 0 0"
	expect "$duplicates" 0
	expect "${counts[bpf:head]}" "$sent $sent 0 0 0 0"
	expect "${counts[bpf:guard]}" "$sent $received 0 $lost 0 0"
	expect "${counts[bpf:leak]}, ${counts[bpf:tail]}" "$passed, $passed"
	expect "$(runs head) $(($(runs guard1) + $(runs guard2)))" "$sent $sent"
	((received && lost && $(runs swap_x) && $(runs swap_tc) && $(runs swap_b))) ||
		fail 'the traffic missed the swaps'

	rm "$bpf"/swap_*
	wait_until programs_are_gone 'swap_*'
}
each_direction test_no_packet_is_lost_or_leaked_and_counters_add_up

run_tests "$@"
