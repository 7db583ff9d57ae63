#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Netfilter's hooks on a device: netdev chains, inet ingress chains and flowtables.
# modes: jit loop
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# chain FAMILY POINT PRIORITY N [RULES]: an nft command for a chain that logs nft=N.
chain()
{
	echo "table $1 t {
		chain $2$4 {
			type filter hook $2 device eth0 priority $3
			meta mark set $4 dup to nft
			${5:-}
		}
	}"
}

test_chains_run_by_priority_and_then_newest_first()
{
	local point

	setup 'nft log mark'
	for point in ingress egress; do
		chain netdev $point 0 1
		chain netdev $point 5 2
		chain netdev $point 0 3
		chain netdev $point -5 4
	done | nft -f -
	expect_both 'nft=4 nft=3 nft=1 nft=2 delivered'
	nft 'delete chain netdev t ingress3; delete chain netdev t egress3'
	expect_both 'nft=4 nft=1 nft=2 delivered'
}

test_chain_follows_its_rules_policy_and_table()
{
	setup
	both_nft 'udp dport 9001 accept'
	expect_both delivered
	nft 'chain netdev t in { policy drop; }; chain netdev t out { policy drop; }'
	expect_both drop:NETFILTER_DROP
	expect_both delivered port 9001
	nft 'add table netdev t { flags dormant; }'
	expect_both delivered
	nft add table netdev t
	expect_both drop:NETFILTER_DROP
	nft flush ruleset
	expect_both delivered
}

test_inet_ingress_runs_among_the_netdev_chains()
{
	setup 'nft log mark' 'x log name'
	add_tcx eth0 ingress x
	nft -f - <<-END
	$(chain netdev ingress -1 1)
	table netdev t {
		chain last { type filter hook ingress device eth0 priority 1; dup to nft; }
	}
	table inet t {
		chain middle {
			type filter hook ingress device eth0 priority 0
			udp dport 9001 drop
			meta mark set 2
		}
	}
	END
	expect_story ingress 'x nft=1 nft=2 delivered'
	expect_story ingress 'x nft=1 NETFILTER_DROP' port 9001
	expect_story ingress 'x nft=1 nft=1 UNHANDLED_PROTO' port 9001 via packet ethertype 0x88b5
}

test_flowtable_takes_an_established_flow_at_its_priority()
{
	local out=(via packet port 8000 to 10.0.1.2 mac 02:00:0a:00:00:01 at peer1)

	setup 'nft log mark' 'x log name' 'a log name'
	add_peer 1
	forward
	add_tcx eth0 ingress x
	add_tc eth0 ingress 1 a
	nft -f - <<-END
	$(chain netdev ingress -1 1)
	$(chain netdev ingress 1 2)
	table inet t {
		flowtable fast { hook ingress priority 0; devices = { eth0, eth1 }; }
		chain forward {
			type filter hook forward priority 0
			meta l4proto udp flow add @fast
		}
	}
	END
	add_nft eth1 egress out 'meta mark set 3 dup to nft'
	expect_story ingress 'x a nft=1 nft=2 nft=3 delivered' "${out[@]}"
	send_raw via packet port 8000 from peer1 src 10.0.1.2 to 10.0.0.2 \
		mac 02:00:0a:00:01:01 at peer0
	expect "$received" 1 'the reply'
	expect_story ingress 'x a nft=1 nft=3 delivered' "${out[@]}"
}

run_tests "$@"
