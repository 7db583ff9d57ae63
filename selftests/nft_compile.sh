#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# When nft chains run compiled, and that changes to them take effect as they do on the interpreter.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# in_init COMMAND...: the sysctl exists only in the initial namespace.
in_init()
{
	nsenter --net=/proc/1/ns/net "$@"
}

# Returns once every chain runs that way.
compile()
{
	in_init tee /proc/sys/net/netfilter/nf_tables_compile <<<"${1:-2}" >/dev/null
}

# runs_on ENGINE [CHAIN [NETNS]]
runs_on()
{
	look ingress eth0 "${@:3}"
	[[ ${notes[nft:${2:-netdev/t/c}]} == *"engine $1"* ]]
}

# blocklist COUNT: rules that drop the ports from 10000 on.
blocklist()
{
	local i

	for ((i = 0; i < $1; i++)); do
		echo "ip saddr 10.0.0.0/30 udp dport $((10000 + i)) drop"
	done
}

test_the_switch_applies_to_loaded_chains()
{
	local engines=(stock lookup native) value

	add_peer 0
	add_nft eth0 ingress c "$(blocklist 40)"
	nft 'table inet t { chain c { type filter hook ingress device eth0 priority 1
		udp dport 9001 drop; }; }'
	defer compile 2
	for value in 0 1 2; do
		compile $value
		runs_on "${engines[value]}"
		expect_match "${notes[nft:inet/t/c]}" "*engine ${engines[value]}*"
		expect_passed ingress '1 0 0 0 1' 9000,9001,10000,10039,10040
	done
	expect "$(nft_runs c)" 15
	refused 1 'Invalid argument' compile 3
}

test_a_changed_chain_is_compiled_again_by_itself()
{
	add_peer 0
	add_nft eth0 ingress c
	wait_until runs_on native
	nft add rule netdev t c udp dport 9001 drop
	expect_passed ingress '1 0' 9000,9001
	wait_until runs_on native
	expect_passed ingress '1 0' 9000,9001
}

# after COMMAND PASSED: a commit must withdraw the program at once, and the next must be right.
after()
{
	compile
	nft "$1"
	expect_passed ingress "$2" 9000,9001,9002
	compile
	expect_passed ingress "$2" 9000,9001,9002
}

test_changes_to_what_a_chain_reaches_take_effect_at_once()
{
	add_peer 0
	nft 'table netdev t { chain sub {}; chain no { drop; }; set s { type inet_service; }
		map m { type inet_service : verdict; }
		chain c { type filter hook ingress device eth0 priority 0
			jump sub; udp dport @s drop; udp dport vmap @m; }; }'
	after 'add rule netdev t sub udp dport 9000 drop' '0 1 1'
	after 'add element netdev t s { 9001 }' '0 0 1'
	after 'add element netdev t m { 9002 : goto no }' '0 0 0'
	after 'flush chain netdev t no; flush set netdev t s' '0 1 1'
	after 'chain netdev t c { policy drop; }' '0 0 0'
	runs_on native
}

test_a_set_that_another_chain_starts_to_update_is_not_copied()
{
	add_peer 0
	nft 'table netdev t { set s { type ipv4_addr . inet_service; }
		chain c { type filter hook ingress device eth0 priority 0
			ip saddr . udp dport @s drop; }; }'
	compile
	nft 'table netdev t { chain d { type filter hook ingress device eth0 priority 1
		udp dport 9001 add @s { ip saddr . udp dport }; }; }'
	compile
	expect_passed ingress '1 1' 9000,9001
	expect_passed ingress '1 0' 9000,9001
	runs_on native
}

test_a_chain_stays_compiled_while_its_set_keeps_changing()
{
	add_peer 0
	nft 'table netdev t { set s { type inet_service; flags timeout; }
		chain c { type filter hook ingress device eth0 priority 0; udp dport @s drop; }; }'
	compile
	nft add element netdev t s '{ 9001 }'
	wait_until runs_on native
	expect_passed ingress '1 0 1' 9000,9001,9002
	nft add element netdev t s '{ 9002 }'
	expect_passed ingress '1 0 0' 9000,9001,9002
}

has_expired()
{
	send ingress port 9001
	((received))
}

test_elements_of_a_copied_set_still_count_and_expire()
{
	add_peer 0
	nft 'table netdev t { set s { type inet_service; flags timeout; counter
			elements = { 9001 timeout 2s, 9002 }; }
		chain c { type filter hook ingress device eth0 priority 0; udp dport @s drop; }; }'
	compile
	expect_passed ingress '3 0' 9000,9002 count 3
	expect_match "$(nft list set netdev t s)" '*9002 counter packets 3 *'
	wait_until has_expired
	runs_on native
}

test_ranges_in_a_concatenation_match_up_to_their_edges()
{
	add_peer 0
	add_nft eth0 ingress c 'ip saddr . udp dport vmap { 10.0.0.0/24 . 9001-9002 : drop,
		10.0.0.2 . 9004 : drop, 10.0.0.3-10.0.1.0 . 9005 : drop,
		9.0.0.0-10.0.0.1 . 9006 : drop, 10.0.0.2/31 . 9007-65535 : drop }'
	compile
	expect_passed ingress '1 0 0 1 0 1 1 0 0' "$(seq -s, 9000 9007),65535"
}

# So many searches that the packet gives them up.
test_a_packet_that_matches_most_rules_meets_each_once()
{
	add_peer 0
	nft 'add table netdev t; add counter netdev t hits'
	add_nft eth0 ingress c "$(blocklist 30)
		$(printf 'udp dport 9000 counter name hits\n%.0s' {1..400})
		udp length 1 drop
		udp dport 9001 drop
		udp dport 9000 counter name hits"
	compile
	expect_passed ingress '1 0' 9000,9001
	expect_match "$(nft list counter netdev t hits)" '*packets 401 *'
}

test_base_chains_that_share_a_chain_all_follow_it()
{
	local chain batch='add table netdev t; add chain netdev t sub'

	add_peer 0
	for chain in a b c; do
		batch+="
		add chain netdev t $chain { type filter hook ingress device eth0 priority 0; }
		add rule netdev t $chain jump sub"
	done
	nft "$batch"
	compile
	nft 'flush chain netdev t b; delete chain netdev t b'
	nft add rule netdev t sub counter
	wait_until runs_on native netdev/t/a
	wait_until runs_on native
	send ingress
	expect "$(nft_runs sub)" 2
}

test_an_aborted_batch_changes_nothing()
{
	add_peer 0
	add_nft eth0 ingress c 'udp dport 9001 drop'
	compile
	refused 1 'No such file' nft 'flush chain netdev t c
		add chain netdev t d { type filter hook ingress device eth0 priority 1; policy drop; }
		delete rule netdev t c handle 999'
	runs_on native
	expect_passed ingress '1 0' 9000,9001
}

has_trace()
{
	send ingress port 10003
	grep -q 'netdev t c rule .* udp dport 10003 drop (verdict drop)' "$tmp/trace"
}

test_traced_packets_are_interpreted()
{
	add_peer 0
	add_nft eth0 ingress c "$(blocklist 40)"
	add_nft eth0 ingress tracer 'udp dport 10003 meta nftrace set 1' -1
	compile
	runs_on native
	runs_on stock netdev/t/tracer
	stdbuf -oL nft monitor trace >"$tmp/trace" &
	wait_until has_trace
	nft flush chain netdev t tracer
	wait_until runs_on native netdev/t/tracer
}

test_a_container_gets_lookups_but_no_native_code()
{
	add_container
	as_container nft "table netdev t { chain c { type filter hook ingress device eth0 priority 0
		$(blocklist 40); }; }"
	compile
	runs_on lookup netdev/t/c peer0
	expect_passed egress '1 0 1' 9000,10020,10040
}

# The cgroup is left with room for the rules and nothing more.
test_a_chain_that_its_cgroup_cannot_afford_is_interpreted()
{
	local group=/sys/fs/cgroup/nft_compile

	add_peer 0
	add_nft eth0 ingress other
	defer compile 2
	compile 0
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	defer rmdir $group
	(
		echo $BASHPID >$group/cgroup.procs
		add_nft eth0 ingress c "$(blocklist 200)"
	)
	refused 1 unavailable tee $group/memory.reclaim <<<1G
	cat $group/memory.current >$group/memory.max
	compile 2
	runs_on stock
	expect_passed ingress '1 0' 9000,10199
	echo max >$group/memory.max
	compile 2
	runs_on native
}

test_code_works_with_constant_blinding()
{
	defer in_init sysctl -qw net.core.bpf_jit_harden=0
	in_init sysctl -qw net.core.bpf_jit_harden=2
	add_peer 0
	add_nft eth0 ingress c "$(blocklist 40)"
	compile
	runs_on native
	expect_passed ingress '1 0' 9000,10020
}

# Each version passes 9000 and drops 9001, and a mixture of the two would do the opposite.
version()
{
	cat <<-END
	flush table netdev t
	table netdev t {
		chain sub {
			udp dport 9000 goto v$1
			udp dport 9001 goto v$((!$1))
		}
		chain v$1 { accept; }
		chain v$((!$1)) { drop; }
		chain c {
			$(blocklist 30)
			jump sub
		}
	}
	END
}

test_no_packet_is_lost_or_leaked_while_the_rules_are_replaced()
{
	local round

	add_peer 0
	mkprog 'leak port 9001 drop' tail
	add_nft eth0 ingress c
	nft 'chain netdev t c { policy drop; }; add chain netdev t v0; add chain netdev t v1'
	version 0 | nft -f -
	add_bpf ingress 'leak last' 'tail last'
	flood ingress 0 1
	for round in 1 0 1 0; do
		compile
		version $round | nft -f -
	done
	stop_traffic

	look ingress
	expect "${counts[nft:netdev/t/c]}" "$sent $received 0 $lost 0 0"
	expect "${counts[bpf:leak]}" "$received $received 0 0 0 0"
	((received && lost)) || fail 'no traffic'
}

has_no_code()
{
	! grep -q 'bpf_prog_[0-9a-f]*_nft_chain' /proc/kallsyms
}

test_code_goes_with_its_namespace_and_the_module_can_go_then()
{
	add_ns gone
	ip -n gone link add eth0 type dummy
	in_ns gone nft 'table netdev t { chain c { type filter hook ingress device eth0 priority 0; }; }'
	compile
	refused 1 '' has_no_code
	ip netns delete gone
	wait_until has_no_code

	[ -e /sys/module/nf_tables/refcnt ] || return 0
	add_dummies eth0
	nft 'table netdev t { chain c { type filter hook ingress device eth0 priority 0; }; }'
	compile
	wait_until modprobe -r --remove-holders nf_tables
	wait_until has_no_code
}

run_tests "$@"
