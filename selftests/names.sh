#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the entries of tcx, tc and nft are called, and the default order.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_tcx_entry_has_its_programs_name()
{
	add_dummies eth0
	mkprog one two three
	add_tcx eth0 ingress one two
	add_tcx eth0 egress three
	expect_listed ingress 'tcx:one tcx:two'
	expect_listed egress tcx:three
	del_tcx eth0 ingress
	expect_listed ingress tcx:one
}

test_tc_entry_is_a_filter_of_chain_0()
{
	local id

	add_dummies eth0
	mkprog one two
	add_filters eth0 egress 'pref 30 matchall action ok' "pref 10 handle 1 $(da one)" \
		'pref 20 protocol ip flower ip_proto udp action ok' \
		'pref 20 protocol ip flower ip_proto tcp action ok' \
		"pref 40 bpf bytecode '1,6 0 0 0'" 'chain 1 pref 5 matchall action ok'
	expect_listed egress 'tc:10/bpf/one tc:20/flower tc:30/matchall tc:40/bpf'
	id=${ids[tc:10/bpf/one]}
	tc filter replace dev eth0 egress pref 10 handle 1 bpf da pinned "$bpf/two"
	tc filter del dev eth0 egress pref 30
	expect_listed egress 'tc:10/bpf/two tc:20/flower tc:40/bpf'
	expect "${ids[tc:10/bpf/two]}" "$id"

	# cls_bpf runs its newest program first.
	tc filter add dev eth0 egress pref 10 handle 2 bpf da pinned "$bpf/one"
	expect_listed egress 'tc:10/bpf/one tc:20/flower tc:40/bpf'
	tc filter del dev eth0 egress pref 10 handle 2 bpf
	expect_listed egress 'tc:10/bpf/two tc:20/flower tc:40/bpf'
	tc filter del dev eth0 egress chain 0
	expect_listed egress ''
}

test_nft_entry_has_its_family_table_and_chain_or_flowtable()
{
	add_dummies eth0
	nft -f - <<-END
	table netdev edge {
		chain late { type filter hook ingress device eth0 priority 5; }
		chain out { type filter hook egress device eth0 priority 0; }
		chain unhooked { }
	}
	table inet fw {
		chain early { type filter hook ingress device eth0 priority -5; }
		flowtable fast { hook ingress priority 0; devices = { eth0 }; }
	}
	END
	expect_listed ingress 'nft:inet/fw/early nft:inet/fw/fast nft:netdev/edge/late'
	expect_listed egress nft:netdev/edge/out

	place ingress 'nft:*/front first'
	nft rename chain netdev edge late front
	expect_listed ingress 'nft:netdev/edge/front nft:inet/fw/early nft:inet/fw/fast'
	nft 'add table netdev edge { flags dormant; }'
	nft rename chain netdev edge front back
	expect_listed ingress 'nft:inet/fw/early nft:inet/fw/fast'
	nft add table netdev edge
	expect_listed ingress 'nft:inet/fw/early nft:inet/fw/fast nft:netdev/edge/back'
}

test_subsystems_go_on_reporting_their_own_order()
{
	add_dummies eth0
	mkprog one two
	add_tcx eth0 ingress one two
	add_filters eth0 ingress "pref 1 $(da one)" "pref 2 $(da two)"
	place ingress 'tcx:two first' 'tc:2/* first'
	expect_listed ingress 'tcx:two tc:2/bpf/two tcx:one tc:1/bpf/one'
	expect_match "$(bpftool net show dev eth0)" '*tcx/ingress one*tcx/ingress two*'
	expect_match "$(tc filter show dev eth0 ingress)" '*pref 1 *pref 2 *'
}

test_device_that_joins_a_chain_gets_the_chains_name()
{
	add_dummies eth0 eth1
	add_nft eth0 ingress c
	nft 'add chain netdev t c { type filter hook ingress devices = { eth1 } priority 0; }'
	expect_listed ingress nft:netdev/t/c eth1
	expect_match "${notes[nft:netdev/t/c]}" 'engine *' "no state, such as pending"
}

run_tests "$@"
