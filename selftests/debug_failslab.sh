#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation of a change fails in turn. Attaches fail whole, and removals take effect.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

failslab=/sys/kernel/debug/failslab
shim=$HOOKCHAIN_OUT/selftests/features/fail_nth.so
last_outcome=

# Each kind's entry drops port 9001. The bystanders must go on working whatever fails.
setup_failures()
{
	# Sleeping allocations are exempt by default, and a stack trace would fail the run.
	echo N >$failslab/ignore-gfp-wait
	echo 0 >$failslab/verbose
	add_peer 0
	mkprog 'guard port 9001 drop' 'other port 9002 drop'
	add_tc eth0 ingress 2 other
	add_bpf ingress other
	nft add table netdev t
}

# The commands run behind "$@".
attach()
{
	case $kind in
	tcx) "$@" bpftool net attach tcx_ingress pinned "$bpf/guard" dev eth0 ;;
	tc) "$@" tc filter add dev eth0 ingress pref 1 bpf da pinned "$bpf/guard" ;;
	nft) "$@" nft 'table netdev t { chain guard {
		type filter hook ingress device eth0 priority 0; udp dport 9001 drop; }; }' ;;
	bpf) "$@" hookctl attach dev eth0 ingress pinned "$bpf/guard" before tc ;;
	esac
}

remove()
{
	case $kind in
	tcx) "$@" bpftool net detach tcx_ingress dev eth0 ;;
	tc) "$@" tc filter del dev eth0 ingress pref 1 ;;
	nft) "$@" nft delete chain netdev t guard ;;
	bpf) "$@" hookctl detach dev eth0 ingress name guard ;;
	esac
}

# What the kind's own tool lists.
registry()
{
	case $kind in
	tcx) bpftool net show dev eth0 ;;
	tc) tc filter show dev eth0 ingress ;;
	nft) nft list table netdev t ;;
	bpf) hookctl show ;;
	esac
}

failing()
{
	FAIL_NTH=$n LD_PRELOAD=$shim "$@"
}

# try attach|remove: with allocation $n failing. Sets $injected, $status and $present.
# A process takes a second here, so a refusal like the last one is checked only against show.
try()
{
	local output listed_by_tool=0

	status=0 injected=0 present=0
	output=$("$1" failing 2>&1) || status=$?
	[[ $output != *injected* ]] || injected=1
	look ingress
	[[ $listed != *guard* ]] || present=1
	[[ $status = 0 || $status$present$output != "$last_outcome" ]] || return 0

	last_outcome=$status$present$output
	[[ $(registry) != *guard* ]] || listed_by_tool=1
	expect "$listed_by_tool" "$present" "allocation $n: hookctl lists '$listed'"
	expect_passed ingress "1 $((!present)) 0" 9000,9001,9002
}

test_attach_succeeds_or_fails_whole()
{
	local kind=$1 n=0 injected=1 status present refusals=0

	setup_failures
	while ((injected)); do
		((++n))
		try attach
		((status || present)) || fail "allocation $n: success, but no entry"
		if ((present)); then
			remove command
		else
			((++refusals))
		fi
	done
	expect "$status" 0 'with no failure'
	((refusals)) || fail 'no failure reached the attach'
}

# A netlink request can fail before it reaches hookchain, whose own words are "out of memory".
test_removal_takes_effect()
{
	local kind=$1 n=0 injected=1 status present=0 survived=0

	setup_failures
	while ((injected)); do
		((present)) || attach command
		((++n))
		try remove
		if [[ $status = 0 || $kind = tcx || $last_outcome == *'out of memory'* ]]; then
			expect "$present" 0 "allocation $n: the entry's presence"
		fi
		((survived += injected && !present, 1))
	done
	((survived)) || fail 'no failure reached the removal'
}
variants test_attach_succeeds_or_fails_whole tcx tc nft bpf
variants test_removal_takes_effect tcx tc nft bpf

# A rename cannot be refused once it has begun. The point may reopen before hookctl gets to look,
# but closing and reopening each cost a generation. hookchain's allocations come in one series.
test_standing_line_that_cannot_be_applied_closes_the_point_until_it_can()
{
	local n=0 output=injected closings=0 expected

	setup_failures
	add_dummies other
	hookctl attach dev wan0 ingress pinned "$bpf/guard" standing
	while [[ $output == *injected* ]]; do
		((++n))
		look ingress other
		expected=$((generation + 1))
		output=$(failing ip link set other name wan0 2>&1) || :
		[ -e /sys/class/net/wan0 ] || continue
		look ingress wan0
		[[ $listed == bpf:guard || $mode == closed ]] || fail "allocation $n: wan0 is open"
		wait_until has_guard wan0
		if ((generation != expected)); then
			expect "$generation" $((expected + 2)) "allocation $n: the generation"
			((++closings))
		elif ((closings)); then
			break
		fi
		ip link set wan0 name other
	done
	((closings)) || fail 'no failure closed the point'
}

has_guard()
{
	look ingress "$1"
	[[ $listed == bpf:guard && $mode != closed ]]
}

run_tests "$@"
