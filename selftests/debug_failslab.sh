#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation that hookchain makes, or causes, fails in turn. An addition then fails whole
# or succeeds whole, and a removal succeeds.
# shellcheck source=selftests/failures/lib.sh
. "$(dirname "$0")/failures/lib.sh"

test_entry_comes_whole_and_goes()
{
	setup_failures
	choose_kind "$1"
	registry+=$'\narrivals'
	both_ways "$add" "$remove"
	expect_passed ingress '1 1 0' 9000,9001,9002
}
variants test_entry_comes_whole_and_goes tcx tc flower u32 nft bpf module

test_replacement_is_whole()
{
	local program

	setup_failures
	case $1 in
	tc) program='tc filter replace dev eth0 ingress pref 1 handle 1 bpf da pinned' ;;
	bpf) program='hookctl replace dev eth0 ingress name one pinned' ;;
	esac
	[ "$1" = tc ] || registry="hookctl -d show | grep -o 'pinned [^ ]*'"
	eval "$program $bpf/other"
	in_turn addition "$program $bpf/guard" "$program $bpf/other"
	expect_passed ingress '1 0 0' 9000,9001,9002
}
variants test_replacement_is_whole tc bpf

test_nft_reload_is_whole()
{
	local reload="nft 'flush ruleset; table netdev t { chain NAME { $hook }; }'"

	setup_failures
	registry='nft list ruleset'
	place ingress 'nft required first'
	eval "${reload/NAME/old}"
	in_turn addition "${reload/NAME/new}" "${reload/NAME/old}"
}

test_transaction_is_whole()
{
	setup_failures
	add_dummies d1 d2
	add_nft eth0 ingress c
	cat >"$tmp/lines" <<-END
	attach dev d* xmit name all filter udp drop owner A
	attach dev eth0 egress pinned $bpf/guard after tc:* owner A
	place dev eth0 early nft:netdev/t/c owner A
	place dev wan0 ingress tc required standing owner A
	END
	both_ways "hookctl apply $tmp/lines" 'hookctl flush owner A'
}

test_placement_splits_and_joins_a_span()
{
	setup_failures
	printf 'filter add dev eth0 ingress pref %s matchall action continue\n' {101..240} | tc -b -
	both_ways 'hookctl place dev eth0 ingress tc:170/* first' \
		'hookctl unplace dev eth0 ingress tc:170/*'
}

test_device_joins_and_leaves_a_shared_block()
{
	setup_failures
	add_dummies d1 d2
	hookctl attach dev d2 ingress pinned "$bpf/other"
	tc qdisc add dev d1 ingress_block 1 clsact
	tc filter add block 1 pref 1 matchall action drop
	registry='tc qdisc show dev d2'
	both_ways 'tc qdisc add dev d2 ingress_block 1 clsact' 'tc qdisc del dev d2 clsact'
}

test_filter_comes_to_all_devices_of_a_block_or_to_none()
{
	setup_failures
	add_dummies d1 d2
	printf 'qdisc add dev %s ingress_block 1 clsact\n' d1 d2 | tc -b -
	tc filter add block 1 pref 2 matchall action drop
	both_ways 'tc filter add block 1 pref 1 matchall action drop' 'tc filter del block 1 pref 1'
}

test_flowtable_is_promoted_whole_and_goes()
{
	setup_failures
	nft add table inet r
	place early nft
	both_ways "nft 'add flowtable inet r f { hook ingress priority 0; devices = { eth0 }; }'" \
		'nft delete flowtable inet r f'
}

test_containers_lines_come_whole_and_go()
{
	local inside

	aim_at 'hookchain_.*'
	add_container
	inside="nsenter --target $container --user --net --preserve-credentials hookctl"
	registry='hookctl -n peer0 show'
	$inside place dev eth0 ingress tc first owner other
	$inside attach dev eth0 ingress name other filter tcp drop owner other
	both_ways "$inside attach dev eth0 ingress name own filter ip drop" \
		"$inside flush owner admin"
	in_turn addition 'unshare --map-root-user --net true' :
}

test_reading_changes_nothing()
{
	setup_failures
	echo "attach dev eth0 ingress pinned $bpf/guard" >"$tmp/lines"
	in_turn addition "hookctl apply $tmp/lines dry-run" :
	flood ingress 0
	in_turn addition 'hookctl trace filter udp count 1' :
}

test_br_netfilter_is_armed_whole()
{
	aim_at 'hookchain_brnf_.*'
	modprobe br_netfilter
	defer modprobe -r br_netfilter
	ip link add br0 type bridge
	registry='nft list hooks'
	both_ways "nft 'table ip t { chain c { type filter hook forward priority 0; }; }'" \
		'nft delete table ip t'
}

# A device that turns up cannot be refused.
test_device_that_cannot_get_its_standing_line_is_closed_until_it_can()
{
	local n=0

	setup_failures
	choose_arrival "$1"
	hookctl attach dev wan0 ingress pinned "$bpf/guard" standing
	ip link add wan0 type dummy
	while ((!n++ || injected)); do
		$leave
		failing $n "$arrive"
		expect "$status" 0 "allocation $n"
		look ingress wan0
		[[ $listed == bpf:guard || $mode == closed ]] || fail "allocation $n: wan0 is open"
		wait_until has_guard wan0
	done
	((n > 2)) || fail 'no failure reached it'
	echo "$((n - 2)) failures injected"
}
variants test_device_that_cannot_get_its_standing_line_is_closed_until_it_can create rename move

# fail_workers N: a worker generates the code, and any of the unbound ones may be it.
fail_workers()
{
	local task name

	for task in /proc/[0-9]*; do
		read -r name <"$task/comm" || continue
		[[ $name != kworker/u* ]] || echo "$1" >"$task/fail-nth" || :
	done 2>/dev/null
}

# regenerate sets $injected, and $fell_back if the slower engine has taken over.
test_code_that_cannot_be_made_leaves_a_slower_engine()
{
	local n=0 fallbacks=0 fell_back

	setup_failures
	nft -f - <<-END
	table netdev t {
		set hosts { type ipv4_addr; elements = { 1.2.3.4, 1.2.3.9 }; }
		chain sub { tcp dport { 1, 3 } drop; }
	}
	END
	add_nft eth0 ingress c "ip daddr @hosts drop
		ip saddr . udp sport { 1.2.3.0/24 . 1-9, 1.2.5.0/24 . 5-20 } drop
		ip protocol vmap { tcp : jump sub, icmp : drop }
		$(printf 'udp dport %s drop\n' 9001 {10001..10030})"
	while ((!n++ || injected)); do
		"regenerate_$1" $n
		((fallbacks += fell_back, 1))
		((!fell_back || injected)) || fail "allocation $n: no failure, and no code"
		jit='' expect_passed ingress '1 0 0' 9000,9001,9002
	done
	((fallbacks)) || fail 'no failure reached the compiler'
	echo "$((n - 2)) failures injected, $fallbacks fallbacks"
}
variants test_code_that_cannot_be_made_leaves_a_slower_engine pipeline chain

regenerate_pipeline()
{
	(($1 > 1)) || { aim_at hookchain_jit_compile; defer fail_workers 0; }
	set_jit 0
	count_injections
	fail_workers "$1"
	set_jit 1
	fail_workers 0
	count_injections
	has_mode jit ingress && fell_back=0 || fell_back=1
}

regenerate_chain()
{
	local switch='nsenter --net=/proc/1/ns/net sysctl -w net.netfilter.nf_tables_compile'

	(($1 > 1)) || aim_at nft_chain_compile
	eval "$switch=0" >/dev/null
	failing "$1" "$switch=2"
	expect "$status" 0 "allocation $1"
	look ingress
	[[ ${notes[nft:netdev/t/c]} == *'engine native'* ]] && fell_back=0 || fell_back=1
}

run_tests "$@"
