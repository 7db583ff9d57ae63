#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The early point: its entries, and nft chains that are promoted to it.
# modes: jit loop
# shellcheck source=selftests/forward/lib.sh
. "$(dirname "$0")/forward/lib.sh"

chain=nft:netdev/t/c

send_and_see_end()
{
	send ingress
	[ ! -e "/proc/$1" ]
}

test_each_packet_meets_it_once()
{
	add_router "$1"
	mkprog 'parser port 9000 ok' behind later
	change early "attach name guard filter 'udp src port 4001' drop" \
		"attach pinned $bpf/parser" "attach pinned $bpf/behind"
	add_bpf ingress later
	expect_arrivals 32 udp "$v4" flows 2

	look early
	expect "${counts[bpf:guard]}" '64 32 0 32 0 0'
	expect "${counts[bpf:parser]}" '32 0 32 0 0 0'
	expect "$(runs behind) $(runs later)" '0 32'
}
variants test_each_packet_meets_it_once napi frags plain

test_it_comes_before_gro_and_before_taps()
{
	add_router
	mkprog before after
	add_bpf early before
	add_bpf ingress after
	expect_arrivals 16 count 16 tcp "$v4" size 500
	expect "$(runs before) $(runs after)" '16 1'

	change early "attach name guard filter 'udp' drop"
	ln -s /proc/$$/ns/net /run/netns/here
	# shellcheck disable=SC2086
	expect_match "$(burst "$tap" at here eth0 count 8 udp $v4 esp $v4 port 5000)" '8 4 *'
}

test_a_vlan_device_and_its_real_device_each_have_their_own()
{
	add_router
	ip -b - <<-END
	link add vlan7 link eth0 up type vlan id 7
	address add 10.7.0.1/24 dev vlan7
	END
	add_nft eth0 ingress c 'vlan id 7 udp sport 4000 drop'
	place early $chain
	hookctl attach dev vlan7 early name guard filter 'udp src port 4001' drop
	expect_arrivals 16 count 48 udp from 10.7.0.2 to 10.1.0.1 vlan 7 flows 3

	look early vlan7
	expect "$(nft_runs c), ${counts[bpf:guard]}" '48, 32 16 0 16 0 0'
}

test_a_program_can_redirect()
{
	add_router
	mkprog 'away redirect eth1' later
	add_bpf early away
	add_bpf ingress later
	expect_arrivals 64 udp "$v4"
	expect "$last, $(runs later)" '10.0.0.2.4000 > 10.1.0.1.9000 ttl 64, 0'
}

# add_diverter WAY DEV: an early entry that sends each packet, or a copy, out of DEV.
add_diverter()
{
	case $1 in
	redirect) mkprog "away redirect $2" ;;
	clone) mkprog "away clone $2 drop" ;;
	fwd) add_nft eth0 ingress c "fwd to $2" ;;
	dup) add_nft eth0 ingress c "dup to $2 drop" ;;
	neighbour) add_nft eth0 ingress c "fwd ip to 10.0.1.2 device $2" ;;
	esac
	case $1 in
	redirect | clone) add_bpf early away ;;
	*) place early $chain ;;
	esac
}

# The mandatory program names another device, but goes on.
test_mandatory_and_required_hold_against()
{
	add_router "${2:-napi}"
	add_diverter "$1" eth1
	mkprog 'must redirect lo cont' may
	change ingress "attach name guard filter 'udp src port 4001' drop" \
		"attach pinned $bpf/must mandatory" "attach pinned $bpf/may"
	expect_arrivals 32 udp "$v4" flows 2
	expect "$(runs must) $(runs may)" '32 0'
	look ingress
	expect "${counts[bpf:guard]}" '64 32 0 32 0 0'

	place ingress 'tc required'
	expect_arrivals 0 udp "$v4"
}
variants test_mandatory_and_required_hold_against redirect 'redirect plain' clone fwd dup neighbour

# Ingress then sends it there again.
test_a_packet_goes_on_at_early_after_ifb_by()
{
	local trips

	add_router
	ip link add shaper up type ifb
	mkprog before after x later
	add_diverter "$1" shaper
	add_bpf early 'before first' 'after last'
	add_tcx eth0 ingress x
	add_filters eth0 ingress 'matchall action mirred egress redirect dev shaper'
	add_bpf ingress later
	expect_arrivals 16 wait count 16 udp "$v4"
	read -r trips </sys/class/net/shaper/statistics/tx_packets
	expect "$(runs before) $(runs after) $(runs x) $(runs later), $trips" '16 16 16 16, 32'
}
variants test_a_packet_goes_on_at_early_after_ifb_by redirect fwd

test_a_packet_in_ifb_meets_ingress_after_its_sender_has_gone()
{
	add_router
	ip link add shaper up type ifb
	mkprog x
	add_tcx eth0 ingress x
	add_diverter redirect shaper
	hold_queue shaper
	expect_arrivals 0 count 8 udp "$v4" size 200
	change early 'detach name away'
	release_queue shaper
	send_raw via packet dev shaper
	wait_until has_run x 8
}

has_run()
{
	(($(runs "$1") == $2))
}

test_a_tap_sees_once_what_goes_through_ifb()
{
	add_router "$1"
	ip link add shaper up type ifb
	add_diverter fwd shaper
	ln -s /proc/$$/ns/net /run/netns/here
	# shellcheck disable=SC2086
	expect_match "$(burst "$tap" at here eth0 count 8 udp $v4)" '8 8 *'
}
variants test_a_tap_sees_once_what_goes_through_ifb napi plain

test_a_mandatory_flowtable_does_not_forward_a_copy()
{
	add_router
	add_flowtable
	open_flows "udp $v4"
	ip link add spy up type dummy
	add_nft eth0 ingress c 'dup to spy'
	place ingress "$flowtable mandatory"
	place early $chain
	expect_arrivals 8 count 8 udp "$v4"
	ip neighbour del 10.0.1.2 dev eth1
	expect_arrivals 1 count 1 udp "$v4"
}

test_a_copy_does_not_wait_for_a_mandatory_chains_neighbour()
{
	add_router
	ip -b - <<<$'link add spy up type dummy\nneighbour del 10.0.1.2 dev eth1'
	add_nft eth0 ingress c 'dup to spy'
	add_nft eth0 ingress d 'fwd ip to 10.0.1.2 device eth1'
	place ingress 'nft:netdev/t/d mandatory'
	place early $chain
	expect_arrivals 1 count 1 udp "$v4"
}

test_a_copy_comes_to_no_other_ingress_by_a_mandatory()
{
	add_router
	printf 'link add %s up type dummy\n' spy far | ip -b -
	mkprog 'bpf redirect-ingress far' 'there drop'
	add_tcx far ingress there
	add_nft eth0 ingress c 'dup to spy'
	case $1 in
	bpf) add_bpf ingress bpf ;;
	tc) add_filters eth0 ingress 'matchall action mirred ingress redirect dev far' ;;
	esac
	place ingress "$1 mandatory"
	place early $chain
	expect_arrivals 0 count 8 udp "$v4"
	expect "$(runs there)" 8
}
variants test_a_copy_comes_to_no_other_ingress_by_a_mandatory bpf tc

test_a_mandatory_entry_gives_a_marked_copy_no_flags()
{
	add_router
	add_nft eth0 ingress c 'meta mark set 0x100 dup to eth1 drop'
	place early "$chain bypass nft egress mark 0x100/0x100"
	change ingress 'attach name guard filter tcp drop'
	add_nft eth1 egress wall drop
	expect_arrivals 0 count 8 udp "$v4"
	expect "$(nft_runs wall)" 8
}

test_another_devices_early_point_causes_no_second_trip_through_ifb()
{
	add_router
	add_diverter redirect eth1
	mkprog x
	ip -n peer1 link add shaper up type ifb
	printf '%s dev eth0 early name gone %s\n' attach 'filter tcp drop' detach '' |
		hookctl -n peer1 -b -
	in_ns peer1 tc -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress $(da x)
	filter add dev eth0 ingress pref 60000 matchall action mirred egress redirect dev shaper
	END
	expect_arrivals 8 count 8 udp "$v4"
	expect "$(runs x)" 8
}

test_a_mark_that_a_mandatory_entry_sets_is_not_the_early_chains()
{
	add_router
	add_diverter fwd eth1
	place early "$chain bypass nft egress mark 0x100/0x100"
	add_filters eth0 ingress 'matchall action skbedit mark 0x100 continue'
	place ingress 'tc mandatory'
	add_nft eth1 egress wall drop
	expect_arrivals 0 count 8 udp "$v4"
	expect "$(nft_runs wall)" 8
}

# Held there, it could outlive the peer.
test_a_packet_for_a_peer_does_not_wait_in_gro()
{
	add_router
	echo 100000000000 >/sys/class/net/eth0/gro_flush_timeout
	mkprog 'away redirect-peer eth1'
	add_bpf early away
	expect_arrivals 8 count 8 tcp "$v4" size 500
}

test_check_finds_a_firewall_that_a_program_goes_round()
{
	add_router
	add_nft eth0 ingress wall drop
	add_diverter redirect eth1
	expect_arrivals 64 udp "$v4"
	hookctl check >"$tmp/findings" || :
	expect_match "$(<"$tmp/findings")" \
		'*bpf:away redirects packets at early, past nft:netdev/t/wall: 64 *mandatory'
	place ingress 'nft mandatory'
	expect_arrivals 0 udp "$v4"
	hookctl check
}

test_a_promoted_chain_runs_at_early_and_not_at_ingress()
{
	add_router "$1"
	mkprog x
	add_tcx eth0 ingress x
	add_nft eth0 ingress c 'udp sport 4001 drop'
	place early $chain
	expect_arrivals 32 udp "$v4" flows 2
	expect "$(nft_runs c) $(runs x)" '64 32'
	look early
	expect "${counts[$chain]}" '64 32 0 32 0 0'
	look ingress
	expect_match "${counts[$chain]} ${notes[$chain]}" '0 0 0 0 0 0 *promoted*'

	change early "unplace $chain"
	expect_arrivals 32 udp "$v4" flows 2
	expect "$(nft_runs c) $(runs x)" '128 96'
	expect_listed early ''
}
variants test_a_promoted_chain_runs_at_early_and_not_at_ingress napi plain

test_a_chain_that_is_renamed_when_early_is_full_waits_at_ingress()
{
	local hook='type filter hook ingress device eth0 priority 0;'

	add_router
	{ echo add table netdev t; seq -f "add chain netdev t c%g { $hook }" 64; } | nft -f -
	add_nft eth0 ingress draft 'udp sport 4001 drop'
	place early "$chain*"
	nft rename chain netdev t draft c
	expect_arrivals 32 udp "$v4" flows 2
	nft delete chain netdev t c1
	look early
	expect_match " $listed " "* $chain *"
	expect_arrivals 32 udp "$v4" flows 2
}

test_promotion_follows_the_ruleset()
{
	add_peer 0
	place early 'nft:netdev/t/[ab]'
	add_nft eth0 ingress b '' 2
	add_nft eth0 ingress c '' 1
	add_nft eth0 egress e
	expect_listed early nft:netdev/t/b

	nft rename chain netdev t c a
	expect_listed early 'nft:netdev/t/a nft:netdev/t/b'
	nft rename chain netdev t b z
	expect_listed early nft:netdev/t/a
	send ingress
	expect "$received $(nft_runs a) $(nft_runs z)" '1 1 1'

	nft flush ruleset
	expect_listed early ''
}

test_a_promoted_chain_stays_mandatory_required_or_disabled()
{
	add_peer 0
	add_nft eth0 ingress c 'udp dport 23 drop'
	change early "attach name all filter 'udp' ok first on-ok skip all" "place $chain last"
	expect_passed ingress '1 1' 23,80
	place ingress "$chain mandatory required"
	expect_passed ingress '0 1' 23,80
	place early 'nft disabled'
	expect_passed ingress '0 1' 23,80
	change early 'unplace nft' 'detach name all'
	place ingress "$chain mandatory disabled"
	expect_passed ingress '1 1' 23,80
}

test_required_closes_it()
{
	add_router
	place early "$chain required"
	expect_arrivals 0 udp "$v4"
	add_nft eth0 ingress c
	expect_arrivals 64 udp "$v4"
	nft flush ruleset
	expect_arrivals 0 udp "$v4"
}

# With a timeout, GRO keeps packets between the two points for most of the time.
test_no_packet_leaks_while_a_chain_moves()
{
	local output i lines=()

	add_router
	echo 3000000 >/sys/class/net/eth0/gro_flush_timeout
	add_nft eth0 ingress c drop
	change early "attach name other filter 'arp' ok"
	for i in {1..40}; do
		lines+=("place $chain" "unplace $chain")
	done

	# shellcheck disable=SC2086
	exec {output}< <(exec burst "$tap" at peer1 eth0 forever count 8 tcp $v4 size 200)
	read -r -u "$output" _
	change early "${lines[@]}"
	kill $!
	read -r -u "$output" sent received _
	expect "$received" 0 "arrivals out of $sent"
	(($(nft_runs c))) || fail 'the chain saw nothing'
}

test_bypass_flags_reach_ingress_and_the_next_egress()
{
	add_router "$1"
	mkprog x y
	add_tcx eth0 ingress x
	add_tcx eth1 egress y
	change early "attach name trusted filter 'udp src port 4000' ok bypass tcx"
	expect_arrivals 64 udp "$v4" flows 4
	expect "$(runs x) $(runs y)" '48 48'
}
variants test_bypass_flags_reach_ingress_and_the_next_egress napi frags plain

test_gro_gives_no_packet_the_flags_of_another()
{
	add_router
	add_nft eth0 ingress c drop
	change early "attach name trusted filter 'ip[4:2] == 0' ok bypass nft"
	expect_arrivals 1 count 8 tcp "$v4" size 500
}

test_flags_on_some_packets_leave_a_flow_in_order()
{
	add_router
	ethtool -K eth0 rx-gro-list on
	change early "attach name some filter 'ip[4:2] == 1' ok bypass tc"
	expect_arrivals 8 count 8 udp "$v4"
}

test_points_are_listed_in_the_order_that_packets_meet_them()
{
	local point

	add_peer 0
	for point in xmit egress ingress early; do
		echo "attach dev eth0 $point name f filter arp drop"
	done | hookctl -b -
	expect "$(json 'map(.point)' show)" '["early","ingress","egress","xmit"]'
}

test_trace_check_and_metrics_know_a_promoted_chain()
{
	local tracer

	add_peer 0
	mkprog 'x ok'
	add_tcx eth0 ingress x
	add_nft eth0 ingress c
	place ingress 'tcx on-ok skip nft'
	place early $chain
	hookctl trace count 2 >"$tmp/trace" &
	tracer=$!
	wait_until send_and_see_end $tracer
	expect_match "$(<"$tmp/trace")" '*early*netdev/t/c*ingress*x*'
	[[ $(<"$tmp/trace") != *disabled* ]] || fail "ingress shows the chain"
	hookctl check
	hookctl metrics >"$tmp/metrics"
	expect_match "$(<"$tmp/metrics")" \
		"*point=\"early\",kind=\"nft\",name=\"netdev/t/c\",verdict=\"cont\"} $(nft_runs c)"$'\n*'
	expect_match "$(<"$tmp/metrics")" \
		'*point="ingress",kind="nft",name="netdev/t/c",verdict="cont"} 0*'
}

test_tc_and_tcx_are_refused()
{
	add_peer 0
	refused 2 'Only nft, bpf and module entries run at early' hookctl place dev eth0 early tc
	refused 2 'Only nft, bpf and module entries run at early' \
		hookctl attach dev eth0 early filter arp drop before tcx
}

test_a_container_cannot_get_ahead_of_the_host()
{
	local point

	add_container
	as_container nft -f - <<-END
	table netdev t { chain c { type filter hook ingress device eth0 priority 0; }; }
	table inet r { flowtable f { hook ingress priority 1; devices = { eth0 }; }; }
	END
	as_container hookctl place dev eth0 early nft
	expect_listed early "$chain $flowtable" eth0 peer0

	for point in ingress early; do
		hookctl -n peer0 attach dev eth0 $point name host filter 'udp port 23' drop
		look early eth0 peer0
		expect "${listed#bpf:host}" '' "with the host's filter at $point"
		hookctl -n peer0 detach dev eth0 $point name host
	done

	mkprog p
	chmod 666 "$bpf/p"
	refused 2 'Only the initial user namespace' \
		as_container hookctl attach dev eth0 early pinned "$bpf/p"
}

run_tests "$@"
