#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# When a pipeline runs as generated code, and what that code copes with.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# set_global SYSCTL VALUE: until the case ends. Some exist only in the initial namespace.
set_global()
{
	local sysctl=(nsenter --net=/proc/1/ns/net sysctl)

	defer "${sysctl[@]}" -qw "$1=$("${sysctl[@]}" -n "$1")"
	"${sysctl[@]}" -qw "$1=$2"
}

has_symbol()
{
	grep -q 'bpf_prog_[0-9a-f]*_hookchain' /proc/kallsyms
}

lacks_symbol()
{
	! has_symbol
}

test_code_follows_a_change_unless_it_is_switched_off()
{
	set_jit 1
	add_dummies eth0
	change ingress 'attach filter ip drop'
	wait_until has_mode jit ingress
	has_symbol
	set_jit 0
	has_mode loop ingress
	change egress 'attach filter ip drop'
	wait_until lacks_symbol
	has_mode loop egress
	set_jit 1
	has_mode jit ingress
	has_mode jit egress
}

test_bpf_statistics_switch_to_the_loop_and_count_runs()
{
	local name

	set_jit 1
	setup_kinds
	add_kind ingress tcx tc bpf
	send ingress count 2
	has_mode jit ingress
	set_global kernel.bpf_stats_enabled 1
	has_mode loop ingress
	send ingress count 3
	for name in x tc b; do
		expect_match "$(bpftool prog show pinned "$bpf/$name")" '* run_cnt 3[!0-9]*'
	done
	echo 0 >/proc/sys/kernel/bpf_stats_enabled
	wait_until has_mode jit ingress
}

test_code_works_with_constant_blinding()
{
	set_global net.core.bpf_jit_harden 2
	set_jit 1
	setup_kinds 'guard port 9001 drop'
	add_kind "$1" tcx tc nft bpf
	change "$1" "attach pinned $bpf/guard" "attach filter 'udp port 9002' drop" \
		'place nft first'
	expect_story "$1" 'nft x tc b delivered'
	expect_passed "$1" '0 0' 9001,9002
	has_mode jit "$1"
}
each_direction test_code_works_with_constant_blinding

# A program may make 33 tail calls. The entries of a pipeline do not share that allowance.
test_each_entry_may_make_tail_calls()
{
	setup 'target port 9001 drop'
	load_programs
	bpftool map update pinned "$bpf/maps/target" key 0 0 0 0 value pinned "$bpf/target"
	add_tcx eth0 ingress programs/jump
	add_tc eth0 ingress 1 programs/jump
	add_bpf ingress 'programs/jump name j'{1..38}
	set_jit 1
	has_mode jit ingress
	expect_passed ingress '1 0' 9000,9001
	expect "$(runs target)" 41
	set_jit 0
	expect_passed ingress '1 0' 9000,9001
	expect "$(runs target)" 82
}

run_tests "$@"
