#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl check finds each broken setup and not its healthy twin, and its commands fix them.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

test_show_and_check_name_the_tcx_program_that_hides_a_filter()
{
	add_peer 0
	mkprog 'pass ok'
	add_filters eth0 ingress 'pref 1 flower src_mac 02:00:0a:00:00:02 action drop'
	expect_passed ingress 0 9000
	add_tcx eth0 ingress pass
	expect_healthy
	expect_passed ingress 5 9000 count 5

	expect_match "$(hookctl -s show)" '* 1/flower * 5  never reached: tcx:pass ends it'
	expect_findings 'eth0 ingress: tc:1/flower is never reached: tcx:pass ends it'
	expect "$(json 'map([.problem, .dev, .point, .entry.name, .by.name, .fix])' check || :)" \
		"[[\"shadowed\",\"eth0\",\"ingress\",\"1/flower\",\"pass\",\"${fixes[0]}\"]]"
	fix
	expect_passed ingress 0 9000 count 5
	expect_healthy
}

test_filter_behind_a_tc_pass_is_found_and_the_fix_keeps_other_terms()
{
	add_peer 0
	mkprog 'pass ok' dscp
	add_filters eth0 egress "pref 1 $(da pass)" "pref 272 $(da dscp)"
	place egress 'tc:1/bpf/pass protected owner cni'
	send egress
	expect_findings 'eth0 egress: tc:272/bpf/dscp is never reached: tc:1/bpf/pass ends it'
	fix
	send egress
	look egress
	expect "$(runs dscp), $placed" '1, tc:1/bpf/pass protected on-ok skip none owner cni'
}

# The second program says ok, which must not hide the first once they have changed places.
test_entry_behind_a_redirect_or_an_odd_code_is_found()
{
	add_peer 0
	ip link add sink up type dummy
	mkprog "first ${1/redirect/redirect sink}" 'second ok'
	add_tcx eth0 ingress first second
	send ingress
	expect_findings 'eth0 ingress: tcx:second is never reached: tcx:first ends it'
	fix
	send ingress
	expect "$(runs second) $(runs first)" '1 2'
	expect_healthy
}
variants test_entry_behind_a_redirect_or_an_odd_code_is_found redirect pipe

test_fix_makes_no_cycle()
{
	add_peer 0
	ip link add sink up type dummy
	mkprog 'turn redirect sink' watch
	add_tcx eth0 ingress watch turn
	place ingress 'tcx:turn before tcx:w*'
	send ingress
	expect_findings 'eth0 ingress: tcx:watch is never reached: tcx:turn ends it'
	fix
	expect_listed ingress 'tcx:watch tcx:turn'
}

test_skips_that_are_meant_are_healthy()
{
	local flower='protocol ip flower ip_proto udp'

	add_peer 0 1 2
	mkprog 'some port 1 ok' t 'all ok' 'v4 ok' 'deny drop' b
	add_tcx eth0 ingress some
	add_tc eth0 ingress 1 t
	add_filters eth0 egress "pref 1 $flower action ok" 'pref 2 matchall action drop'
	change egress 'attach name allow filter udp ok' "attach name rest filter '' drop"
	add_filters eth1 ingress "pref 1 protocol ip $(da v4)" "pref 2 protocol ipv6 $(da v4)"
	add_tcx eth1 egress all
	add_tc eth1 egress 1 t
	add_tcx eth2 ingress deny b
	add_filters eth2 egress 'pref 1 matchall action skbedit mark 1 continue' "pref 2 $(da t)"
	hookctl -b - <<-END
	place dev eth1 egress tcx on-ok skip tc
	place dev eth2 egress tc:1/* bypass tc here mark 1
	END
	traffic from peer0 to 10.0.0.1 port 1,2 'then' at peer0 to 10.0.0.2 'then' from peer1 \
		to 10.0.1.1 'then' at peer1 to 10.0.1.2 'then' from peer2 to 10.0.2.1 >/dev/null
	send_raw at peer2 to 10.0.2.2
	expect "$(hookctl show | grep -c 'never reached')" 6
	expect_healthy
}

test_redirect_before_a_firewall_is_found()
{
	add_peer 0 1
	mkprog 'turn port 23 redirect-peer eth1'
	add_tcx eth0 ingress turn
	add_nft eth0 ingress wall 'udp dport 23 drop'
	[ "$1" = default ] || place ingress "nft $1"
	send ingress
	expect_healthy
	send ingress port 23 count 2
	expect_findings 'eth0 ingress: tcx:turn redirects packets before nft:netdev/t/wall *: 2 so far'
	fix
	send ingress port 23
	has_dropped nft:netdev/t/wall ingress
}
variants test_redirect_before_a_firewall_is_found default last

test_redirect_past_an_egress_firewall_is_found()
{
	add_peer 0 1
	add_filters eth1 ingress 'matchall action mirred egress redirect dev eth0'
	add_nft eth0 egress wall drop
	send egress
	expect_healthy
	send_raw from peer1 via packet dev eth0 src 10.0.1.2 at peer0 to 10.0.0.2
	expect "$received" 1
	expect_findings 'eth0 egress: packets redirected here by * skip nft:netdev/t/wall: 1 so far'
	fix
	send_raw from peer1 via packet dev eth0 src 10.0.1.2 at peer0 to 10.0.0.2
	expect "$received" 0
}

# Each round is an agent that starts, and loads its program afresh.
test_copies_of_a_program_are_found_and_the_newest_stays()
{
	local round newest

	add_dummies eth0
	mkprog other
	for round in 1 2 3; do
		rm -f "$bpf"/agent*
		mkprog agent
		case $1 in
		tcx) add_tcx eth0 ingress agent ;;
		link) mklink "$bpf/agent" eth0 tcx_ingress "$bpf/link$round" >/dev/null ;;
		tc) add_tc eth0 ingress "$round" agent ;;
		bpf) add_bpf ingress "agent name agent$round" ;;
		esac
		((round > 1)) || { add_tcx eth0 ingress other && expect_healthy; }
	done
	newest=$(bpftool prog show pinned "$bpf/agent")
	expect_findings '*agent* is an older copy of *' '*agent* is an older copy of *'
	fix
	expect "$(hookctl -d show | grep -c "agent.* prog-id") $(hookctl -d show |
		grep -cw "prog-id ${newest%%:*}")" '1 1'
}
variants test_copies_of_a_program_are_found_and_the_newest_stays tcx link tc bpf

test_fix_for_a_copy_takes_nothing_else_away()
{
	add_dummies eth0 eth1
	mkprog 'deny port 1 drop' agent other
	add_tcx eth0 ingress deny
	rm "$bpf"/deny*
	mkprog 'deny port 2 drop'
	add_tcx eth0 ingress deny
	tc -b - <<-END
	qdisc add dev eth0 ingress_block 1 clsact
	qdisc add dev eth1 ingress_block 1 clsact
	filter add block 1 pref 1 $(da agent)
	filter add dev eth0 egress pref 1 handle 1 $(da other)
	filter add dev eth0 egress pref 1 handle 2 $(da agent)
	filter add dev eth0 egress pref 2 $(da agent)
	END
	expect_healthy
	add_tcx eth0 ingress agent
	expect_findings 'eth0 ingress: tc:1/bpf/agent * is an older copy of the program of tcx:agent *'
	fix
	expect_listed ingress tc:1/bpf/agent eth1
}

test_placement_that_matches_nothing_is_found()
{
	add_dummies eth0 lxc0 lxc1
	hookctl -b - <<-END
	attach dev lxc0 ingress name policy filter tcp drop
	place dev lxc* ingress bpf:policy first
	place dev absent ingress tc first standing
	END
	expect_healthy
	hookctl -b - <<-END
	place dev eth0 egress tcx:cli_* first
	place dev lxc* egress tc observer
	END
	expect_findings 'eth0 egress: the placement of tcx:cli_\* matches no entry' \
		'lxc\* egress: the placement of tc matches no entry'
	fix
}

test_suspended_position_is_found()
{
	add_dummies eth0
	mkprog x b
	if [ "$1" = placement ]; then
		add_bpf ingress 'b before tcx'
		place ingress 'tcx before bpf observer'
	else
		place ingress 'tcx before bpf observer'
		add_bpf ingress 'b before tcx'
	fi
	add_tcx eth0 ingress x
	expect_findings "eth0 ingress: the position 'before *' of * makes a cycle, and is suspended"
	fix
	expect_match "$(hookctl show)" '*tcx  x  *observer*'
}
variants test_suspended_position_is_found placement attachment

test_missing_required_entry_is_found()
{
	add_peer 0
	mkprog policy
	hookctl place dev 'eth*' ingress tcx:policy required
	expect_findings 'eth0 ingress: every packet is dropped: the required tcx:policy is missing*'
	add_tcx eth0 ingress policy
	expect_healthy
	place ingress 'tcx disabled first'
	expect_findings '*the required tcx:policy is disabled or an observer'
	fix
	expect_passed ingress 1 9000
	change ingress 'unplace tcx'
	del_tcx eth0 ingress
	expect_findings '*is missing*'
	fix
	expect_passed ingress 1 9000
}

test_standing_line_that_closes_a_point_is_found()
{
	hookctl attach dev 'wan*' ingress name macs filter 'ether src 2:0:0:0:0:1' drop
	ip link add wan0 type ipip local 10.0.0.1
	expect_findings 'wan0 ingress: every packet is dropped: bpf:macs, standing for wan\*, cannot*'
	fix
}

test_entry_that_can_redirect_ahead_of_a_mandatory_one_is_found()
{
	add_dummies eth0
	mkprog 'turn port 23 redirect eth0' decap
	add_tcx eth0 ingress decap turn
	change ingress 'attach name wall filter tcp drop after tcx:decap'
	expect_healthy
	place ingress 'bpf:wall last'
	expect_findings 'eth0 ingress: tcx:turn runs before the mandatory bpf:wall, and can redirect*'
	fix
	expect_listed ingress 'tcx:decap bpf:wall tcx:turn'
}

test_xdp_ahead_of_a_mandatory_entry_is_found()
{
	add_peer 0
	load_xdp
	case $1 in
	link) mklink "$bpf/steer" eth0 xdp "$bpf/link" >/dev/null ;;
	*) ip link set eth0 "$1" pinned "$bpf/steer" ;;
	esac
	change egress 'attach name wall filter tcp drop'
	change ingress 'attach name wall filter tcp drop optional'
	expect_healthy
	place ingress 'bpf mandatory'
	expect_findings 'eth0 ingress: the XDP program steer can take packets round the mandatory bpf:wall'
	fix
}
variants test_xdp_ahead_of_a_mandatory_entry_is_found xdpgeneric xdpdrv link

test_flowtable_ahead_of_a_mandatory_entry_is_found()
{
	add_dummies eth0
	nft 'table inet fw { flowtable fast { hook ingress priority 0; devices = { eth0 }; }; }'
	change ingress 'attach name wall filter tcp drop'
	expect_healthy
	place ingress 'bpf last'
	expect_findings 'eth0 ingress: nft:inet/fw/fast runs before the mandatory bpf:wall, *'
	fix
}

test_hardware_that_goes_round_a_mandatory_entry_is_found()
{
	add_fake_switch eth0
	ip -b - <<<$'link add br0 type bridge\nlink set eth0 master br0'
	add_filters eth0 ingress 'pref 1 flower skip_hw action ok' 'pref 2 flower action ok'
	expect_healthy
	expect_match "$(hookctl show)" $'*\n  outside switch\n  outside offload tc:2/flower'
	change ingress 'attach name wall filter tcp drop'
	expect_findings '*the switch hardware of its bridge can take packets round the mandatory*' \
		'eth0 ingress: tc:2/flower, which runs in hardware, can take packets round *'
	fix

	tc qdisc del dev eth0 clsact
	nft 'table inet fw { flowtable f { hook ingress priority 0; devices = { eth0 };
		flags offload; }; }'
	expect_findings 'eth0 ingress: nft:inet/fw/f, which runs in hardware, can take packets round *'
	fix
}

test_fixes_work_in_another_namespace_and_with_any_names()
{
	local dev=$'e\'*\e\xff'

	add_ns other
	mkprog 'turn redirect lo'
	ip -n other link add "$dev" type dummy
	in_ns other bpftool net attach tcx_ingress pinned "$bpf/turn" dev "$dev"
	hookctl -n other attach dev 'e*' ingress name "$hostile" filter tcp drop last
	hookctl -n other place dev 'e*' egress "tc:$hostile" first owner "$hostile"
	expect_findings -n other '*runs before the mandatory*' '*matches no entry'
	expect_harmless "$tmp/check"
	hookctl -n other -j check >"$tmp/json" || :
	expect_harmless "$tmp/json"
	(cd "$tmp" && for command in "${fixes[@]}"; do dash -c ": $command"; done)
	[ ! -e "$tmp/marker" ] || fail 'dash ran part of a name'
	fix -n other
}

test_unhook_says_what_is_wrong()
{
	mkprog x
	add_tcx lo egress x
	refused 1 "expected 'id ID', not 'x'" hookctl unhook dev lo egress x
	refused 1 'ingress and egress only' hookctl unhook dev lo xmit id 1
	refused 2 'dev d9: There is no such device' hookctl unhook dev d9 egress id 1
	refused 2 'dev lo ingress has no tcx program' \
		hookctl unhook dev lo ingress id "$(bpftool prog show pinned "$bpf/x" | sed -n '1s/:.*//p')"
	expect_listed egress tcx:x lo
}

run_tests "$@"
