#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One case for each fault that the kernel's device hooks have had before. A warning fails the run,
# and the debug kernel also sees any use of freed memory.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# CVE-2024-41010: the qdisc that went took with it what the one that came was using.
test_two_qdiscs_are_alive_during_a_replace()
{
	add_peer 0
	mkprog 'x port 9002 drop'
	tc -b - <<-END
	qdisc add dev eth0 ingress_block 1 ingress
	filter add block 1 pref 1 matchall action drop
	END
	regraft eth0 clsact 2
	expect_listed ingress ''
	add_tcx eth0 ingress x
	del_tcx eth0 ingress
	tc filter add block 2 pref 2 protocol ip flower ip_proto udp dst_port 9001 action drop
	expect_passed ingress '1 0 1' 9000,9001,9002
	add_tcx eth0 ingress x
	regraft eth0 ingress 3
	expect_listed ingress tcx:x
	expect_passed ingress '1 1 0' 9000,9001,9002
}

# CVE-2024-26808: the chain went on pointing at a device that had gone.
test_inet_ingress_chain_sees_its_device_go()
{
	local chain='{ type filter hook ingress device eth0 priority 0; policy drop; }'

	add_dummies eth0
	add_ns away
	nft "add table inet t; add chain inet t c $chain"
	expect_listed ingress nft:inet/t/c
	ip link set eth0 netns away
	expect "$(hookctl -n away show)" ''

	add_dummies eth0
	nft "add chain inet t d $chain"
	ip link del eth0
	add_peer 0
	expect_match "$(nft list ruleset)" '!(*eth0*)'
	expect_passed ingress 1 9000
	nft delete table inet t
}

# CVE-2024-36005: its hooks, which were not registered, were unregistered with the device.
test_dormant_table_is_not_unregistered_again()
{
	add_peer 0
	add_dummies going
	nft -f - <<-END
	table netdev t {
		chain both { type filter hook ingress devices = { eth0, going } priority 0; drop; }
		chain only { type filter hook egress device going priority 0; }
	}
	END
	nft 'add table netdev t { flags dormant; }'
	expect "$(hookctl show)" ''
	ip link del going
	nft add table netdev t
	expect_listed ingress nft:netdev/t/both
	expect_passed ingress 0 9000
	nft 'add table netdev t { flags dormant; }'
	nft delete table netdev t
	expect_passed ingress 1 9000
}

# CVE-2024-1086: a drop that carried an errno was taken for a pass, after the packet was freed.
test_drop_with_an_errno_is_a_drop()
{
	local egress=0 point=$1 way=ingress

	[ "$1" != egress ] || egress=1 way=egress
	add_peer 0
	mkprog 'marker port 9002 mark 3' behind
	add_nft eth0 $way c 'udp dport 9001 drop'
	load_module "$modules/selftests/features/plain_hook.ko" egress=$egress
	change "$point" "attach pinned $bpf/marker first" "attach pinned $bpf/behind" 'place nft'
	expect_passed $way '1 0 0' 9000,9001,9002
	look "$point"
	expect "${counts[nft:plain_judge]}, ${counts[nft:netdev/t/c]}" '3 2 0 1 0 0, 2 1 0 1 0 0'
	expect "$(runs behind)" 1
}
variants test_drop_with_an_errno_is_a_drop early ingress egress

# eth0 takes each hook and runs it, and then the device that has no room refuses it.
# debug_failslab.sh does the same with every allocation.
test_error_path_does_not_free_what_is_published()
{
	local i owners=() chain='{ type filter hook ingress devices = { eth0, full } priority 0; }'

	add_peer 0
	add_dummies full
	mkprog idle refused
	for i in {1..64}; do
		owners+=("attach pinned $bpf/idle name $i owner $i")
	done
	change_on full ingress "${owners[@]}"
	printf 'qdisc add dev %s ingress_block 1 clsact\n' eth0 full | tc -b -
	add_bpf ingress idle
	flood ingress 1
	refused 1 'too long' nft "add table netdev t; add chain netdev t c $chain"
	refused 2 'too long' tc filter add block 1 pref 1 bpf da pinned "$bpf/refused"
	refused 2 'at most 64 groups' hookctl attach dev '*' ingress pinned "$bpf/refused" owner new
	stop_traffic
	expect "$lost $duplicates" '0 0'
	expect_listed ingress bpf:idle
	rm "$bpf"/refused*
	wait_until programs_are_gone refused
}

# It registers under one name that the lines match, and then takes another, leaves and returns.
test_device_is_hooked_once_when_it_appears()
{
	local chain='type filter hook ingress devices = { eth0 } priority 0'

	mkprog once
	hookctl attach dev 'eth*' ingress pinned "$bpf/once"
	add_ns away
	add_dummies eth7
	ip -b - <<<$'link set eth7 name eth8\nlink set eth8 netns away'
	ip -n away link set eth8 netns $$ name eth9
	expect_listed ingress bpf:once eth9

	add_peer 0
	nft "table netdev t { chain c { $chain; counter; }; }"
	nft "add chain netdev t c { $chain; }"
	expect_listed ingress 'nft:netdev/t/c bpf:once'
	expect_passed ingress 1 9000
	expect "$(nft_runs c) $(runs once)" '1 1'
}

# limits.sh fills hookchain's own arrays.
test_full_array_refuses_one_more_and_still_works()
{
	add_peer 0
	mkprog x{1..62} 'guard port 9001 drop' 'extra drop'
	printf "net attach tcx_ingress pinned $bpf/%s dev eth0\n" x{1..62} guard |
		bpftool batch file - >/dev/null
	refused 222 'out of range' add_tcx eth0 ingress extra
	expect_passed ingress '1 0' 9000,9001
	place ingress 'tcx:guard first'
	expect_passed ingress '1 0' 9000,9001
	expect "$(runs x62) $(runs guard) $(runs extra)" '3 4 0'
	rm "$bpf"/{x[0-9],guard,extra}*
	ip link del eth0
	wait_until programs_are_gone '@(x62|guard|extra)'
}

run_tests "$@"
