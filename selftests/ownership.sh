#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Agents that remove each other's hooks or upgrade their own.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_deleted_qdisc_is_reported_and_a_protected_one_stays()
{
	local pid filter="pref 1 handle 1 bpf da pinned $bpf/deny"

	add_peer 0
	mkprog 'deny port 23 drop'
	add_filters eth0 ingress "$filter"
	start_monitor
	tc qdisc del dev eth0 clsact &
	pid=$!
	wait $pid
	wait_until has_event "eth0 ingress * remove tc:1/bpf/deny *by tc\[$pid]"

	add_filters eth0 ingress "$filter" 'pref 2 matchall action ok'
	place ingress 'tc:1/* protected owner A'
	refused 2 'protected by owner A' tc qdisc del dev eth0 clsact
	refused 2 'not permitted' regraft eth0 ingress 7
	refused 2 'protected by owner A' tc filter del dev eth0 ingress
	refused 2 'protected by owner A' tc filter del dev eth0 ingress pref 1
	refused 2 'protected by owner A' tc filter del dev eth0 ingress pref 1 handle 1 bpf
	refused 2 'protected by owner A' tc chain del dev eth0 ingress chain 0
	# shellcheck disable=SC2086
	refused 2 'protected by owner A' tc filter replace dev eth0 ingress $filter
	refused 1 'protected by owner A' add_filters eth0 ingress "pref 1 handle 2 $(da deny)"
	tc filter del dev eth0 ingress pref 2
	expect_passed ingress 0 23

	change ingress 'unplace tc:1/* owner A'
	tc qdisc del dev eth0 clsact
	expect_passed ingress 1 23
}

test_protected_bpf_entry_yields_only_to_its_owner()
{
	local name

	add_peer 0
	mkprog 'deny port 23 drop'
	add_bpf ingress 'deny name own protected owner A' 'deny name placed owner A'
	add_bpf ingress 'deny name placed_too standing owner A'
	place ingress 'bpf:placed* protected owner A'
	for name in own placed placed_too; do
		refused 2 'protected by owner A' change ingress "detach name $name owner B"
		refused 2 'protected by owner A' \
			change ingress "replace name $name filter ip ok owner B"
	done
	expect_passed ingress 0 23
	change ingress 'replace name own filter tcp drop owner A' 'detach name placed owner A' \
		'detach name placed_too owner A'
	refused 2 'protected by owner A' change ingress 'detach name own'
	expect_passed ingress 1 23
}

test_replace_keeps_position_options_and_counters()
{
	local id

	setup_kinds 'old log name' 'new log name drop'
	add_kind ingress tcx
	add_bpf ingress 'old name agent' b 'old name watch observer after tcx'
	expect_story ingress 'x old old b delivered'
	look ingress
	id=${ids[bpf:watch]}
	change ingress "replace name watch pinned $bpf/new" "replace name agent pinned $bpf/tc"
	expect_story ingress 'x new tc b delivered'
	expect_listed ingress 'tcx:x bpf:watch bpf:agent bpf:b'
	expect "${ids[bpf:watch]}: ${counts[bpf:watch]}" "$id: 2 2 0 0 0 0"
	change ingress "replace name watch pinned $bpf/new last on-ok skip none"
	expect_story ingress 'x tc b new HOOKCHAIN_ENTRY'
}

run_tests "$@"
