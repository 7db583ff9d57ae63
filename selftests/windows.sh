#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Placements hold under traffic while nft reloads, filters are replaced and agents restart.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# ruleset FILE LAST_LINE: its sets keep the kernel busy between hooking the chain and the commit.
ruleset()
{
	cat >"$tmp/$1" <<-END
	flush ruleset
	add table netdev t
	add chain netdev t c { type filter hook ingress device eth0 priority 0; }
	$(printf 'add rule netdev t c meta mark { %s, 99 } counter\n' {1..30})
	$2
	END
}

reload()
{
	for _ in 1 2 3; do
		nft -f "$tmp/$1"
	done
}

test_reloaded_chain_keeps_its_position()
{
	add_peer 0
	mkprog 'escape ok'
	add_tcx eth0 ingress escape
	place ingress 'nft:netdev/t/c before tcx' 'tcx on-ok skip all'
	ruleset firewall 'add rule netdev t c drop'
	nft -f "$tmp/firewall"
	flood ingress 1
	reload firewall
	wait_until has_dropped nft:netdev/t/c ingress
	expect_no_leak
	expect "$(runs escape)" 0
}

# nft sets a new chain's policy after it has unhooked the old chain.
test_required_chain_is_reloaded_with_no_window()
{
	add_peer 0
	place ingress 'nft:netdev/t/c required'
	ruleset by_rule 'add rule netdev t c drop'
	ruleset by_policy 'add chain netdev t c { policy drop; }'
	flood ingress 1
	reload by_rule
	reload by_policy
	wait_until has_dropped nft:netdev/t/c ingress
	expect_no_leak
}

test_chain_that_is_never_committed_does_not_satisfy_required()
{
	local before

	add_peer 0
	place ingress 'nft:netdev/t/c required'
	ruleset accepting ''
	ruleset broken 'add rule netdev t absent drop'
	look ingress
	before=$generation
	flood ingress 1
	for _ in 1 2 3; do
		nft -c -f "$tmp/accepting"
		refused 1 absent nft -f "$tmp/broken"
	done
	expect_no_leak
	has_mode closed ingress
	((generation > before)) || fail 'the chain was never hooked'
	nft -f "$tmp/accepting"
	expect_passed ingress 1 9000
}

test_replaced_filter_keeps_its_position()
{
	add_peer 0
	mkprog 'escape ok' 'guard1 drop' 'guard2 drop'
	add_tcx eth0 ingress escape
	place ingress 'tc:1/bpf/guard* first'
	add_filters eth0 ingress "pref 1 handle 1 $(da guard1)"
	flood ingress 1
	for _ in {1..50}; do
		printf "filter replace dev eth0 ingress pref 1 handle 1 bpf da pinned $bpf/%s\n" \
			guard2 guard1
	done | tc -b -
	wait_until has_dropped tc:1/bpf/guard1 ingress
	expect_no_leak
	expect "$(($(runs guard1) + $(runs guard2)))" "$sent"
}

test_required_filter_is_deleted_and_added_with_no_window()
{
	add_peer 0
	add_filters eth0 ingress
	place ingress 'tc:1/* required'
	flood ingress 1
	for _ in {1..20}; do
		echo 'filter add dev eth0 ingress pref 1 flower action drop'
		echo 'filter del dev eth0 ingress pref 1'
	done | tc -b -
	expect_no_leak
}

test_required_program_restarts_with_no_window()
{
	add_peer 0
	mkprog 'escape ok' 'policy drop'
	add_tcx eth0 ingress escape
	place ingress 'tcx:policy first required'
	flood ingress 1
	for _ in 1 2 3; do
		add_tcx eth0 ingress policy
		wait_until has_dropped tcx:policy ingress
		del_tcx eth0 ingress
	done
	expect_no_leak
}

test_required_chain_is_deleted_with_no_window()
{
	local command

	add_peer 0
	place ingress 'nft required'
	ruleset firewall 'add rule netdev t c drop'
	flood ingress 1
	for command in 'delete chain netdev t c' 'delete table netdev t' 'flush ruleset'; do
		nft -f "$tmp/firewall"
		nft "$command"
	done
	has_mode closed ingress
	expect_no_leak
}

test_u32_table_without_a_rule_does_not_satisfy_required()
{
	add_peer 0
	place ingress 'tc required'
	add_filters eth0 ingress 'pref 1 handle 1: u32 divisor 256'
	expect_passed ingress 0 9000
	add_filters eth0 ingress 'pref 1 handle ::1 u32 match ip dport 9001 0xffff action drop'
	expect_passed ingress '1 0' 9000,9001
	tc filter del dev eth0 ingress pref 1 handle 800::1 u32
	expect_passed ingress 0 9000
}

test_required_filter_loses_its_last_rule_with_no_window()
{
	local filter='dev eth0 ingress pref 1'

	add_peer 0
	mkprog 'guard drop'
	# u32 filters of one block share their tables, so the other one could keep this one alive.
	add_filters eth0 ingress 'pref 2 u32 match ip dport 1 0xffff'
	place ingress 'tc:1/* required'
	flood ingress 1
	for _ in 1 2 3; do
		tc -b - <<-END
		filter add $filter handle 1 flower action drop
		filter del $filter handle 1 flower
		filter add $filter handle 1 bpf da pinned $bpf/guard
		filter del $filter handle 1 bpf
		END
	done
	add_filters eth0 ingress 'pref 1 handle ::1 u32 match u32 0 0 action drop'
	tc filter del dev eth0 ingress pref 1 handle 801::1 u32
	has_mode closed ingress
	expect_no_leak
}

test_filter_that_is_added_before_the_old_one_goes_leaves_no_window()
{
	add_peer 0
	add_filters eth0 ingress 'pref 1 flower action drop'
	flood ingress 1
	for _ in {1..20}; do
		printf 'filter %s dev eth0 ingress pref %s\n' add '2 flower action drop' del 1 \
			add '1 flower action drop' del 2
	done | tc -b -
	expect_no_leak
}

run_tests "$@"
