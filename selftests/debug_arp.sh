#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Only the debug kernel has netfilter's ARP family.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

test_arp_forward_hook_brings_br_netfilter_while_its_switch_is_on()
{
	modprobe br_netfilter
	defer modprobe -r br_netfilter
	ip link add eth0 type bridge
	nft 'table arp t { chain c { type filter hook input priority 0; }; }'
	expect_match "$(nft list hooks)" '!(*br_netfilter*)'
	load_module "$modules/selftests/features/plain_hook.ko" arp_forward=1
	expect_match "$(nft list hooks)" '*br_netfilter*'
	echo 0 >/proc/sys/net/bridge/bridge-nf-call-arptables
	expect_match "$(nft list hooks)" '!(*br_netfilter*)'
}

run_tests "$@"
