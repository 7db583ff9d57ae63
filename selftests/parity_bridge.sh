#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# However often br_netfilter's hooks come and go, they have the place that stock gives them.
# shellcheck source=selftests/bridge/lib.sh
. "$(dirname "$0")/bridge/lib.sh"

# Among equals the newer runs first, and br_netfilter is as old as the first bridge. A packet gets
# across only if the IP chain has marked it after the new chains and before the old ones.
test_ip_rules_run_between_newer_and_older_bridge_chains()
{
	local name

	load_br_netfilter
	add_ends
	add_chain bridge old1 prerouting 0 'meta mark 0 drop'
	add_chain bridge old2 prerouting 0 'meta mark 0 drop'
	add_bridge
	add_chain bridge new1 prerouting 0 'meta mark 1 drop'
	add_chain bridge new2 prerouting 0 'meta mark 1 drop'
	expect_bridged 0

	add_chain ip marker prerouting 0 'meta mark set 1'
	expect_bridged 1

	# One of each goes while the hooks are there, and one comes and one goes while they are not.
	nft 'delete table bridge old2; delete table bridge new1; delete table ip marker'
	for name in new3 new4; do
		add_chain bridge $name prerouting 0 'meta mark 1 drop'
	done
	nft delete table bridge new2
	add_chain ip marker prerouting 0 'meta mark set 1'
	expect_bridged 1
}

# Newer chains come ahead of the hooks that take a packet away, and so they see it. One at the very
# start of IP pre-routing sees a packet for the bridge itself twice.
test_newer_chains_stay_ahead_of_the_other_hooks()
{
	local last=2147483647 on

	load_br_netfilter
	add_ends
	add_bridge
	ip address add 10.0.0.3/24 dev br0
	add_chain bridge over forward 0 'ip daddr 10.0.0.2 counter'
	add_chain bridge out postrouting $last 'ip daddr 10.0.0.2 counter'
	add_chain ip head prerouting $((-last - 1)) 'ip daddr 10.0.0.3 counter'
	for on in 0 1; do
		echo $on >/proc/sys/net/bridge/bridge-nf-call-iptables
	done
	expect_bridged 1
	expect_bridged 1 at . to 10.0.0.3
	expect_match "$(nft list ruleset)" '*over*packets 1 *out*packets 1 *head*packets 2 *'
}

run_tests "$@"
