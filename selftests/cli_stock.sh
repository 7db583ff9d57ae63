#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl on a kernel without hookchain.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

test_commands_say_that_the_kernel_lacks_hookchain()
{
	local why='this kernel has no hookchain'

	refused 2 "$why" hookctl check
	refused 2 "$why" hookctl metrics
	refused 2 "$why" hookctl trace
	refused 2 'xmit needs a kernel with hookchain' hookctl show dev lo xmit
	refused 2 "$why" hookctl monitor
	refused 2 "$why" hookctl attach dev lo ingress obj "$verdicts" prog drop
	refused 2 "$why" hookctl apply - dry-run <<<'place dev lo ingress tc first'
}

# The boot unit fails only if there is a policy to miss.
test_restore_needs_hookchain_unless_there_are_no_lines()
{
	hookctl restore "$tmp" standing
	echo 'place dev lo ingress tc first' >"$tmp/local.conf"
	refused 2 'this kernel has no hookchain' hookctl restore "$tmp" standing
	refused 2 'this kernel has no hookchain' hookctl save
}

test_show_lists_hooks_in_the_order_that_they_run()
{
	setup 'x log name' 'y log name' 't log name' 'u log name' 'nft log name'
	add_tcx eth0 "$1" y x
	add_filters eth0 "$1" "pref 20 $(da t)" "pref 10 $(da u)" "chain 1 pref 5 $(da t)"
	add_nft eth0 "$1" nft 'dup to nft'
	hookctl show dev eth0 >"$tmp/show"
	expect "$(head -n 1 "$tmp/show")" "eth0 $1 without hookchain"
	expect_story "$1" "$(sed -n 's|^   - .*[ /]||p' "$tmp/show" | xargs) delivered"
}
each_direction test_show_lists_hooks_in_the_order_that_they_run

test_show_has_details_and_context_but_no_counters()
{
	local link

	add_dummies d0 d1 bare
	load_xdp
	mkprog x
	link=$(mklink "$bpf/x" d0 tcx_egress "$bpf/link")
	ip link set d0 xdpgeneric pinned "$bpf/steer"
	tc -b - <<-END
	qdisc add dev d1 ingress
	filter add dev d1 ingress pref 3 handle 4 matchall action drop
	END
	add_nft d1 ingress old
	add_nft d1 ingress new
	add_nft d1 ingress early '' -1

	expect "$(hookctl -s -d show 2>&1 | sed 's/  *prog-id.*//')" \
		"hookctl: counters need a kernel with hookchain
d0 ingress without hookchain
  outside xdpgeneric steer
d0 egress without hookchain
  ID KIND NAME
   - tcx  x
          link-id $link
d1 ingress without hookchain
  ID KIND NAME
   - tc   3/matchall
          handle 0x4
   - nft  netdev/t/early
          handle 5
   - nft  netdev/t/new
          handle 3
   - nft  netdev/t/old
          handle 1"
	expect "$(json 'map([.stock, .generation, .entries[].name])' show dev d0 egress)" \
		'[[true,null,"x"]]'
	refused 2 'dev d9: There is no such device' hookctl show dev d9
	refused 2 CAP_NET_ADMIN setpriv --bounding-set -all hookctl show
}

test_help_and_syntax_errors_need_no_hookchain()
{
	expect_match "$(hookctl attach help)" 'Usage: hookctl attach *'
	refused 1 "not 'sideways'" hookctl show dev lo sideways
}

run_tests "$@"
