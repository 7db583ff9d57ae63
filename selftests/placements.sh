#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each option of a placement, on each kind.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# add_program KIND NAME: on eth0's ingress.
add_program()
{
	case $1 in
	tcx) add_tcx eth0 ingress "$2" ;;
	tc) add_tc eth0 ingress 9 "$2" ;;
	bpf) add_bpf ingress "$2" ;;
	esac
}

test_verdicts_of_an_observer_are_not_carried_out()
{
	local port

	setup 'sink log name' 'b log name' 'watch log name redirect sink digit 1 ok,drop,redirect'
	add_kind ingress bpf
	add_program "$1" watch
	place ingress "$1:*watch observer on-ok skip all"
	for port in 9000 9001 9002; do
		expect_story ingress 'watch b delivered' port $port
	done
	look ingress
	expect "${counts[${listed% *}]}" '3 3 0 0 0 0'
}

test_on_ok_skip_chooses_the_kinds_that_are_skipped()
{
	local kinds
	local -A left=(
		[none]='x tc nft b ' [tcx]='tc nft b ' [tc,bpf]='x nft ' [nft]='x tc b ' [all]=''
	)

	setup_kinds 'pass ok'
	add_kind ingress tcx tc nft bpf
	add_program "$1" pass
	for kinds in "${!left[@]}"; do
		place ingress "$1:*pass first on-ok skip $kinds"
		expect_story ingress "${left[$kinds]}delivered"
	done
}
variants test_verdicts_of_an_observer_are_not_carried_out tcx tc bpf
variants test_on_ok_skip_chooses_the_kinds_that_are_skipped tcx tc bpf

test_disabled_entry_stays_and_does_not_run()
{
	local kind story='x tc nft b delivered'

	setup_kinds
	add_kind ingress tcx tc nft bpf
	for kind in tcx tc nft bpf; do
		place ingress "$kind disabled"
		story=${story#* }
		expect_story ingress "$story"
	done
	expect_listed ingress 'tcx:x tc:1/bpf/tc nft:netdev/t/nft bpf:b'
	hookctl flush owner admin
	expect_order ingress 'x tc nft'
}

test_required_closes_the_point_while_no_entry_matches()
{
	local kind

	setup_kinds
	for kind in tcx tc nft bpf; do
		place "$1" "$kind required"
		expect_passed "$1" 0 9000
		add_kind "$1" $kind
		expect_passed "$1" 1 9000
		del_kind "$1" $kind
		expect_passed "$1" 0 9000 via bypass
		has_mode closed "$1"
		change "$1" "unplace $kind"
	done
	expect_passed "$1" 1 9000
}
each_direction test_required_closes_the_point_while_no_entry_matches

test_entry_that_cannot_drop_does_not_satisfy_required()
{
	setup_kinds
	add_kind ingress tcx
	place ingress 'tcx required' 'tcx:x disabled'
	expect_passed ingress 0 9000
	place ingress 'tcx:x observer'
	expect_passed ingress 0 9000
	change ingress 'unplace tcx:x'
	expect_passed ingress 1 9000

	place ingress 'tc required'
	add_filters eth0 ingress 'pref 1 handle 1 flower action ok'
	expect_passed ingress 1 9000
	tc filter del dev eth0 ingress pref 1 handle 1 flower
	expect_passed ingress 0 9000
}

test_newest_placement_wins_option_by_option()
{
	setup_kinds 'pass log name ok'
	add_tcx eth0 ingress pass
	add_kind ingress tc nft
	place ingress 'tcx after tc on-ok skip nft' 'tcx:p* first'
	expect_story ingress 'pass tc delivered'
	place ingress 'tcx:pass on-ok skip tc'
	expect_story ingress 'pass nft delivered'
	place ingress 'tcx last' 'bpf:absent disabled owner B'
	expect_order ingress 'tc nft pass'
	expect "$placed" 'tcx:p* first owner admin
tcx:pass on-ok skip tc owner admin
tcx last owner admin
bpf:absent disabled unmatched owner B'
}

test_options_that_a_kind_cannot_honour_are_refused()
{
	local kind

	add_dummies eth0
	refused 2 'nft cannot be an observer' place ingress 'nft observer'
	for kind in tcx nft module; do
		refused 2 'can be protected' place ingress "$kind protected"
	done
	refused 2 'never satisfy required' place ingress 'tc required observer'
	refused 2 'never satisfy required' place ingress 'tc required disabled'
	expect "$(hookctl show)" ''
}

run_tests "$@"
