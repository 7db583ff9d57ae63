#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tc's own control flow, and the forms that its blocks take.
# modes: jit loop
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# repeat N WORDS
repeat()
{
	local blanks

	printf -v blanks '%*s' "$1" ''
	echo "${blanks// /$2 }"
}

test_filters_run_by_priority_as_they_come_and_go()
{
	setup 'a action log name' 'b log name' 'c log name'
	both_tc add "pref 30 $(da c)" "pref 10 $(act a)"
	expect_both 'a c delivered'
	both_tc add "pref 20 $(da b)"
	expect_both 'a b c delivered'
	both_tc del 'pref 10'
	expect_both 'b c delivered'
	both_tc del 'chain 0'
	expect_both delivered
	both_tc add "pref 40 $(da b)"
	expect_both 'b delivered'
}

test_restart_runs_tc_again_but_not_tcx()
{
	local restart

	setup 'x log name' 'a log name' 'b log name'
	both_tcx x
	both_tc add "pref 1 $(da a)" 'pref 2 handle 1 fw action ok' "pref 4 $(da b)"
	for restart in reclassify 'goto chain 0'; do
		both_tc add "pref 3 matchall action skbedit mark 1 $restart"
		expect_both 'x a a delivered'
		both_tc del 'pref 3'
	done
	expect "$(qdisc_counters eth0)" '4 0'
}

test_endless_restart_is_dropped_after_16()
{
	setup 'a log name' 'b log name'
	both_tc add "pref 1 $(da a)" \
		'pref 2 u32 match ip dport 9001 0xffff action reclassify' \
		'pref 2 u32 match ip dport 9002 0xffff action goto chain 0' \
		'pref 2 u32 match ip dport 9003 0xffff action goto chain 1' \
		'pref 2 u32 match ip dport 9004 0xffff action goto chain 2' \
		"chain 1 pref 1 $(da b)" 'chain 1 pref 2 matchall action reclassify' \
		"chain 2 pref 1 $(da b)" 'chain 2 pref 2 matchall action goto chain 2'
	expect_both "$(repeat 17 a)drop:TC_RECLASSIFY_LOOP" port 9001
	expect_both "$(repeat 17 a)drop:TC_RECLASSIFY_LOOP" port 9002
	# A goto counts against the same limit.
	expect_both "$(repeat 8 'a b')a drop:TC_RECLASSIFY_LOOP" port 9003
	expect_both "a $(repeat 16 b)drop:TC_RECLASSIFY_LOOP" port 9004
	expect "$(qdisc_counters eth0)" '8 8'
}

test_goto_chain_never_returns()
{
	setup 'sink log name' 'nft log name' 'rest log name' \
		'other log name redirect sink digit 1 cont,cont,drop,redirect,ok'
	both_tc add 'pref 1 u32 match ip dport 9000 0xffff action goto chain 9' \
		'pref 2 matchall action goto chain 1' "pref 3 $(da rest)" \
		"chain 1 pref 1 $(da other)"
	add_nft eth0 ingress after 'dup to nft'
	# Chain 9 is empty, and for port 9001 chain 1 finds nothing.
	expect_story ingress 'nft delivered' port 9000
	expect_story egress delivered port 9000
	expect_story ingress 'other nft delivered' port 9001
	expect_story egress 'other delivered' port 9001
	expect_both 'other drop' port 9002
	expect_both 'other sink' port 9003
	expect_story ingress 'other nft delivered' port 9004
}

test_reclassify_in_another_chain_restarts_chain_0()
{
	setup 'a log name' 'b log name'
	both_tc add "pref 1 $(da a)" 'pref 2 handle 1 fw action drop' \
		'pref 3 matchall action goto chain 1' "chain 1 pref 1 $(da b)" \
		'chain 1 pref 2 matchall action skbedit mark 1 reclassify'
	expect_both 'a b a drop'
}

test_protocol_is_read_again_for_each_filter()
{
	local push='matchall action vlan push id 7 continue' pop='matchall action vlan pop continue'
	local type=

	[ "$1" = da ] || type=action
	setup "ip log name $type" "vlan log name $type" 'push edit push-vlan' 'pop edit pop-vlan'
	[ "$1" = act ] || push=$(da push) pop=$(da pop)
	both_tc add "pref 1 protocol ip $($1 ip)" "pref 2 protocol 802.1q $($1 vlan)" \
		"pref 3 $push" \
		"pref 4 protocol ip $($1 ip)" "pref 5 protocol 802.1q $($1 vlan)" \
		"pref 6 $pop" \
		"pref 7 protocol ip $($1 ip)" "pref 8 protocol 802.1q $($1 vlan)"
	expect_both 'ip vlan ip delivered'
}
variants test_protocol_is_read_again_for_each_filter da act

test_qdisc_counts_only_while_chain_0_has_a_rule()
{
	setup 'a log name'
	both_tc add
	expect_both delivered
	# A u32 hash table is a filter with no rule.
	both_tc add 'pref 1 u32 divisor 1'
	expect_both delivered
	expect "$(qdisc_counters eth0)" '0 0' 'no rule'
	both_tc add 'pref 1 u32 match ip dport 9001 0xffff action drop'
	expect_both drop port 9001
	expect "$(qdisc_counters eth0)" '2 2' 'first rule'
	both_tc del 'pref 1'
	both_tc add "chain 1 pref 1 $(da a)"
	expect_both delivered
	expect "$(qdisc_counters eth0)" '2 2' 'only chain 1'
	both_tc add "pref 1 protocol ipv6 $(da a)" 'pref 2 protocol arp matchall action drop'
	expect_both delivered
	expect "$(qdisc_counters eth0)" '4 2' 'other protocols'
}

test_ingress_qdisc_filters_only_ingress()
{
	setup 'x log name' 'a log name port 9001 drop'
	add_tcx eth0 ingress x
	tc -b - <<-END
	qdisc add dev eth0 ingress
	filter add dev eth0 ingress pref 1 $(da a)
	END
	expect_story ingress 'x a delivered'
	expect_story ingress 'x a TC_INGRESS' port 9001
	expect_story egress delivered port 9001
	expect "$(qdisc_counters eth0)" '2 1'
	tc qdisc del dev eth0 ingress
	expect_story ingress 'x delivered' port 9001
}

test_shared_block_serves_each_device_that_binds_it()
{
	local by_eth1=(from peer1 to 10.0.1.1)

	setup 'a log name' 'b log name port 9001 drop'
	add_peer 1
	tc -b - <<-END
	qdisc add dev eth0 ingress_block 1 egress_block 2 clsact
	filter add block 1 pref 1 $(da a)
	filter add block 2 pref 1 $(da b)
	qdisc add dev eth1 ingress_block 1 egress_block 2 clsact
	END
	expect_story ingress 'a delivered' "${by_eth1[@]}"
	expect_story egress 'b delivered' at peer1 to 10.0.1.2
	tc filter add block 1 pref 2 bpf da pinned $bpf/b
	expect_story ingress 'a b delivered'
	expect_story ingress 'a b TC_INGRESS' "${by_eth1[@]}" port 9001
	expect "$(qdisc_counters eth0), $(qdisc_counters eth1)" '1 0, 3 1'
	tc qdisc del dev eth0 clsact
	expect_both delivered
	expect_story ingress 'a b delivered' "${by_eth1[@]}"
}

test_more_than_64_filters_behave_like_few()
{
	local pref filters=("pref 1 $(da a)" "pref 40 $(da b)" "pref 99 $(da c)")

	setup 'a log name' 'b log name port 9002 ok' 'c log name'
	for pref in {10..39} {41..70}; do
		filters+=("pref $pref handle $pref fw action drop")
	done
	both_tc add "${filters[@]}" \
		'pref 80 u32 match ip dport 9001 0xffff action skbedit mark 70 reclassify'
	expect_both 'a b c delivered'
	both_tc add 'pref 5 protocol ipv6 matchall action drop' "pref 50000 $(da a)"
	expect_both 'a b c a delivered'
	expect_both 'a b a b drop' port 9001
	expect_both 'a b delivered' port 9002
	both_tc del 'pref 1'
	expect_both 'b c a delivered'
	both_tc del 'pref 40' 'pref 70'
	expect_both 'c a delivered'
	expect "$(qdisc_counters eth0)" '12 2'
}

# The mirror sends another packet through egress in between.
test_skbedit_chooses_the_transmit_queue()
{
	local queue filters=()

	setup sink later
	ip link add multi numtxqueues 4 up type dummy
	tc qdisc add dev multi root mq
	for queue in 1 2 3; do
		filters+=("pref 1 handle $queue fw action skbedit queue_mapping $queue continue")
	done
	add_filters multi egress "${filters[@]}" \
		'pref 2 matchall action mirred egress mirror dev sink continue' "pref 3 $(da later)"
	for queue in 1 2 3; do
		send egress via packet dev multi mark $queue count $queue
	done
	expect "$(tc -s class show dev multi | awk '/Sent/ { printf "%s ", $4 }')" '0 1 2 3 '
}

run_tests "$@"
