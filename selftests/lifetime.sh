#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What becomes of a pipeline when its entries, device, namespace, qdisc or modules go.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# fill DEV: an entry of each kind and a placement at both points, with programs called held_*.
fill()
{
	local point

	for point in ingress egress; do
		add_tcx "$1" $point held_x
		add_tc "$1" $point 1 held_tc
		add_nft "$1" $point "on_$point"
		hookctl -b - <<-END
		attach dev $1 $point pinned $bpf/held_b
		place dev $1 $point tc first
		END
	done
}

expect_generation_rose()
{
	local old=$generation

	look ingress
	((generation > old)) || fail "line ${BASH_LINENO[0]}: generation $old became $generation"
}

test_generation_rises_with_every_change_and_never_restarts()
{
	local kind

	add_dummies eth0 nft
	mkprog x tc b
	look ingress
	for kind in tcx tc nft bpf; do
		add_kind ingress $kind
		expect_generation_rose
		del_kind ingress $kind
		expect_generation_rose
	done
	tc qdisc del dev eth0 clsact
	place ingress 'tc first'
	expect_generation_rose
	change ingress 'unplace tc'
	expect_generation_rose
}

test_unregistered_device_leaves_nothing()
{
	add_dummies eth0
	mkprog held_{x,tc,b}
	fill eth0
	nft 'table inet t { chain c { type filter hook ingress device eth0 priority 0; }; }'
	place ingress 'tc protected' 'bpf protected' 'tcx:absent required'
	load_module "$sample_module"
	rm "$bpf"/held_*
	ip link del eth0
	wait_until programs_are_gone 'held_*'
	nft flush ruleset
	add_dummies eth0
	expect "$(hookctl show)" ''
}

test_namespace_exit_frees_the_programs()
{
	mkprog held_{x,tc,b}
	add_ns away
	export -f fill add_tcx add_tc add_filters add_nft
	bpf=$bpf in_ns away bash -ec 'ip link add eth0 type dummy; fill eth0; fill lo'
	hookctl -n away attach dev 'absent*' ingress pinned "$bpf/held_b"
	rm "$bpf"/held_*
	refused 1 '' programs_are_gone 'held_*'
	ip netns del away
	wait_until programs_are_gone 'held_*'
}

test_only_tcx_entries_move_with_their_device()
{
	add_dummies eth0
	mkprog held_{x,tc,b}
	fill eth0
	load_module "$sample_module"
	look ingress
	add_ns away
	ip link set eth0 netns away
	expect "$(hookctl show)" ''
	ip -n away link set eth0 netns $$
	expect_generation_rose
	expect "$listed, $placed" 'tcx:held_x, '
	expect_listed egress tcx:held_x
	rm "$bpf"/held_*
	wait_until programs_are_gone 'held_[tb]*'
}

test_replaced_qdisc_hands_over_to_the_next_block_with_no_window()
{
	local qdisc

	add_peer 0
	add_dummies keep1 keep2
	tc -b - <<-END
	qdisc add dev keep1 ingress_block 1 clsact
	qdisc add dev keep2 ingress_block 2 clsact
	filter add block 1 pref 1 protocol ip flower action drop
	filter add block 2 pref 2 protocol ip flower action drop
	qdisc add dev eth0 ingress_block 1 clsact
	END
	flood ingress 1
	for qdisc in ingress:2 clsact:1 ingress:2 clsact:1; do
		regraft eth0 ${qdisc%:*} ${qdisc#*:}
		expect_listed ingress "tc:${qdisc#*:}/flower"
	done
	expect_no_leak
	tc qdisc del dev eth0 clsact
	expect_passed ingress 1 9000
}

# Earlier cases' namespaces may hold a module for a moment longer.
unload()
{
	local holder

	for holder in "/sys/module/$1/holders/"*; do
		[ ! -e "$holder" ] || unload "${holder##*/}"
	done
	wait_until rmmod "$1" 2>/dev/null
}

test_subsystems_unload_after_use()
{
	local module unloaded=0

	add_peer 0
	mkprog held_{x,tc,b}
	fill eth0
	expect_passed ingress 1 9000
	nft flush ruleset
	tc qdisc del dev eth0 clsact
	# Our kernels differ in which of these are modules.
	for module in nf_tables sch_ingress cls_bpf; do
		[ -e /sys/module/$module/refcnt ] || continue
		unload $module
		((++unloaded))
	done
	((unloaded)) || fail 'none of them is a module'
	expect_passed ingress 1 9000
	expect_passed egress 1 9000
	expect_listed ingress 'tcx:held_x bpf:held_b'
}

run_tests "$@"
