#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernel modules: the sample, the terms of include/linux/hookchain.h, and a plain netfilter hook.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_sample_gives_each_verdict()
{
	local dropped=HOOKCHAIN_ENTRY

	[ "$1" = ingress ] || dropped+=' ENOBUFS'
	setup 'own log name' 'other log name'
	load_module "$sample_module" egress="${point_ids[$1]}" ok=9001 drop=9002 take=9003
	add_bpf "$1" 'own owner sample' other
	expect_story "$1" 'own other delivered' port 9000
	expect_story "$1" 'other delivered' port 9001
	expect_story "$1" "$dropped" port 9002
	expect_story "$1" '' port 9003
	expect_listed "$1" 'module:ports bpf:own bpf:other'
	expect "${counts[module:ports]}" '4 1 1 1 1 0'
}

test_plain_netfilter_hook_is_an_entry_named_for_its_function()
{
	setup 'one port 9001 mark 1' 'two port 9002 mark 2'
	load_module "$modules/selftests/features/plain_hook.ko" egress="${point_ids[$1]}"
	add_bpf "$1" 'one first' 'two first'
	place "$1" 'nft:plain_judge required'
	expect_passed "$1" '1 0 0' 9000,9001,9002
	expect_listed "$1" 'bpf:one bpf:two nft:plain_judge'
	expect "${counts[nft:plain_judge]}" '3 1 0 1 1 0'
}
each_direction test_sample_gives_each_verdict \
	test_plain_netfilter_hook_is_an_entry_named_for_its_function

test_sample_unloads_under_traffic()
{
	add_peer 0
	mkprog idle
	add_bpf ingress idle
	flood ingress 0 1
	for _ in 1 2 3; do
		insmod "$sample_module" drop=9001 take=9000
		settle
		wait_until has_dropped module:ports ingress
		rmmod hookchain_sample
	done
	stop_traffic
	expect_listed ingress bpf:idle
	expect "${counts[bpf:idle]}" "$sent $sent 0 0 0 0"
	expect_passed ingress '1 1' 9000,9001
}

test_placements_apply_to_a_module_entry()
{
	setup 'guard port 9002 drop'
	load_module "$sample_module" drop=9001 ok=9002 take=9003
	add_tcx eth0 ingress guard
	place ingress 'module before tcx on-ok skip tcx'
	expect_passed ingress '0 1' 9001,9002
	place ingress 'module observer'
	expect_passed ingress '1 0 0' 9001,9002,9003
	place ingress 'module disabled'
	expect_passed ingress '1 1' 9001,9003
	hookctl flush owner sample
	refused 2 'no bpf entry' change ingress 'detach name ports owner sample'
	expect_listed ingress 'tcx:guard module:ports'
}

test_hook_has_terms_and_bad_ones_are_refused()
{
	local mandatory=1 required=16

	setup 'pass ok'
	load_module "$sample_module"
	add_bpf ingress 'pass first on-ok skip all' 'pass name follower after module:placed'
	refused 1 'File exists' insmod "$placed_hook" name=ports
	refused 1 'Invalid' insmod "$placed_hook" flags=$required
	refused 1 'Too many levels' insmod "$placed_hook" before_bpf=follower
	insmod "$placed_hook" before_bpf=pass
	expect_listed ingress 'module:placed bpf:follower bpf:pass module:ports'
	rmmod placed_hook
	insmod "$placed_hook"
	expect_passed ingress 1 9000
	rmmod placed_hook
	load_module "$placed_hook" flags=$mandatory
	place ingress 'module:placed last'
	expect_passed ingress 0 9000
}

run_tests "$@"
