#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl trace: what it says of each entry.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

test_trace_names_which_of_three_kinds_dropped_the_packet()
{
	add_peer 0
	mkprog 'x port 1 drop'
	add_tcx eth0 ingress x
	add_filters eth0 ingress 'pref 1 protocol ip flower ip_proto udp dst_port 2 action drop'
	add_nft eth0 ingress c 'udp dport 3 drop'
	start_trace filter 'udp and not port 5'
	expect_passed ingress '0 0 0 1 1' 1,2,3,4,5
	expect_trace <<-END
	packet 1 eth0 ingress:
	tcx:x drop
	packet 2 eth0 ingress:
	tcx:x cont
	tc:1/flower drop
	packet 3 eth0 ingress:
	tcx:x cont
	tc:1/flower cont
	nft:netdev/t/c drop
	packet 4 eth0 ingress:
	tcx:x cont
	tc:1/flower cont
	nft:netdev/t/c cont
	END
	expect_match "$(<"$tmp/trace")" \
		'??:??:??.?????? packet 1 eth0 ingress: udp 10.0.0.2:* > 10.0.0.1:1 length 64'$'\n*'
}

# The same traffic runs untraced and then traced, so each counter must come to twice the trace.
test_trace_matches_the_counters_across_two_devices()
{
	local ports='from peer0 via packet dev eth0 src 10.0.0.2 at peer1 to 10.0.1.2 count 3'

	add_peer 0 1
	forward
	mkprog 'turn port 1 redirect eth1' 'pass port 2 ok' 'deny port 3 drop' out
	add_tcx eth0 ingress turn pass
	add_tc eth0 ingress 1 deny
	add_nft eth0 ingress in
	add_nft eth1 egress leave 'udp dport 4 drop'
	add_tcx eth1 egress out
	ports="$ports port 1 then $ports mac 02:00:0a:00:00:01 port 2,3,4,5"

	settle
	# shellcheck disable=SC2086 # They are words.
	traffic $ports >"$tmp/untraced"
	start_tracer trace hookctl -j trace filter udp
	# shellcheck disable=SC2086
	traffic $ports >"$tmp/traced"
	stop_trace
	expect "$(<"$tmp/traced")" "$(<"$tmp/untraced")" 'what arrives'

	hookctl -j -s show >"$tmp/show"
	jq -nr --slurpfile trace "$tmp/trace" --slurpfile show "$tmp/show" '
		($show[0][].entries[] | .id as $id | .name as $name | .stats | del(.seen) |
		 to_entries[] | .key as $verdict |
		 select(.value != 2 * ([$trace[].entries[] |
					select(.id == $id and .verdict == $verdict)] | length)) |
		 "wrong count: \($name) \($verdict)"),
		($trace | group_by(.packet) | map("\(.[0].dport) \(map("\(.dev):\(.verdict)"))") |
		 group_by(.)[] | "\(length) \(.[0])")' >"$tmp/got"
	expect "$(<"$tmp/got")" '3 1 ["eth0:taken","eth1:cont"]
3 2 ["eth0:cont","eth1:cont"]
3 3 ["eth0:drop"]
3 4 ["eth0:cont","eth1:drop"]
3 5 ["eth0:cont","eth1:cont"]'
}

test_trace_says_whose_result_skipped_an_entry()
{
	add_peer 0
	mkprog 'pass port 1 ok' 'odd port 2 42' x t 'watch drop' off
	add_tcx eth0 ingress pass odd x
	add_tc eth0 ingress 1 t
	add_bpf ingress 'watch observer' 'off disabled'
	start_trace dev eth0 ingress
	expect_passed ingress '1 1' 1,2
	expect_trace <<-END
	packet 1 eth0 ingress:
	bpf:watch cont observer
	tcx:pass ok
	tcx:odd skipped: ok from tcx:pass
	tcx:x skipped: ok from tcx:pass
	tc:1/bpf/t skipped: ok from tcx:pass
	bpf:off skipped: disabled
	packet 2 eth0 ingress:
	bpf:watch cont observer
	tcx:pass cont
	tcx:odd cont
	tcx:x skipped: the result of tcx:odd ends tcx
	tc:1/bpf/t cont
	bpf:off skipped: disabled
	END
}

test_trace_says_who_set_the_mark_and_the_bypass_flags()
{
	add_peer 0 1
	forward
	add_filters eth0 ingress 'pref 1 matchall action skbedit mark 5 continue'
	add_nft eth0 ingress in drop
	add_nft eth1 egress out drop
	place ingress 'tc bypass nft mark 5'
	start_trace
	send_raw from peer0 at peer1 to 10.0.1.2
	expect "$received" 1
	expect_trace <<-END
	packet 1 eth0 ingress:
	tc:1/matchall cont sets mark 0x5 sets bypass nft here sets bypass nft egress
	nft:netdev/t/in skipped: bypass nft from tc:1/matchall
	packet 1 eth1 egress:
	nft:netdev/t/out skipped: came with bypass nft
	END
	expect_match "$(<"$tmp/trace")" '*eth1 egress: udp * mark 0x5'$'\n*'
}

test_trace_says_which_path_skipped_an_entry()
{
	local raw='via packet dev eth0 src 10.0.0.1 at peer0 to 10.0.0.2'

	add_peer 0 1
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	ip link set eth1 xdpdrv pinned "$bpf/steer"
	mkprog x
	add_tcx eth0 egress x
	add_nft eth0 egress c
	change egress 'attach name wall filter tcp drop'
	start_trace
	# shellcheck disable=SC2086 # They are words.
	traffic $raw via bypass 'then' $raw via xdp 'then' from peer1 $raw port "$xdp_redirect" >/dev/null
	expect_trace <<-END
	packet 1 eth0 egress:
	bpf:wall cont
	nft:netdev/t/c cont
	tcx:x skipped: sent with PACKET_QDISC_BYPASS
	packet 2 eth0 egress:
	bpf:wall cont
	nft:netdev/t/c skipped: sent by AF_XDP
	tcx:x skipped: sent by AF_XDP
	packet 3 eth0 egress:
	bpf:wall cont
	nft:netdev/t/c skipped: sent straight to the driver
	tcx:x skipped: sent straight to the driver
	END
}

test_trace_says_where_each_kind_of_redirect_went()
{
	local u32='u32 match ip dport'

	add_peer 0 1
	ip link add sink up type dummy
	mkprog 'out port 1 redirect sink' 'in port 2 redirect-ingress sink' \
		'peer port 3 redirect-peer eth1'
	add_tcx eth0 ingress out in peer
	add_filters eth0 ingress "pref 1 $u32 4 0xffff action mirred egress redirect dev sink" \
		"pref 1 $u32 5 0xffff action mirred ingress mirror dev eth1 continue"
	add_nft eth0 ingress c 'udp dport 6 dup to eth1 fwd to sink'
	add_nft sink egress s
	add_nft sink ingress r
	start_trace
	send ingress port 1,2,3,4,5,6
	stop_trace
	expect "$(sed -E '/ cont$/d; s/^[^ ]+ (packet [^:]*):.*/\1/; s/^ +//; s/ +/ /g' "$tmp/trace")" \
		'packet 1 eth0 ingress
tcx:out taken to sink egress
packet 1 sink egress
nft:netdev/t/s skipped: redirected here by tcx or tc
packet 2 eth0 ingress
tcx:in taken to sink ingress
packet 2 sink ingress
packet 3 eth0 ingress
tcx:peer taken to eth1 peer
packet 4 eth0 ingress
tc:1/u32 taken to sink egress
packet 4 sink egress
nft:netdev/t/s skipped: redirected here by tcx or tc
packet 5 eth0 ingress
tc:1/u32 cont copy to eth1 ingress
packet 6 eth0 ingress
nft:netdev/t/c taken copy to eth1 egress to sink egress
packet 6 sink egress'
}

test_trace_follows_a_packet_through_ifb()
{
	add_peer 0
	ip link add ifb0 up type ifb
	mkprog b
	add_filters eth0 ingress 'pref 1 matchall action mirred egress redirect dev ifb0'
	add_bpf ingress b
	start_trace
	send ingress wait
	expect_trace <<-END
	packet 1 eth0 ingress:
	tc:1/matchall taken to ifb0 egress
	packet 1 eth0 ingress:
	tc:1/matchall skipped: back from ifb
	bpf:b cont
	END
}

test_trace_follows_a_packet_that_nat_takes_out_of_the_filter()
{
	add_peer 0 1
	forward
	nft 'table ip n { chain c { type nat hook prerouting priority 0; dnat to 10.0.1.2; }; }'
	add_nft eth0 ingress in
	add_nft eth1 egress out
	start_trace filter 'dst 10.0.0.1 and port 1'
	send ingress via packet port 1,2 count 2
	expect_trace <<-END
	packet 1 eth0 ingress:
	nft:netdev/t/in cont
	packet 1 eth1 egress:
	nft:netdev/t/out cont
	packet 2 eth0 ingress:
	nft:netdev/t/in cont
	packet 2 eth1 egress:
	nft:netdev/t/out cont
	END
	expect_match "$(<"$tmp/trace")" '*packet 2 eth1 egress: udp * > 10.0.1.2:1 *'
}

# steer says XDP_TX for its port 20000, which at xmit is a drop.
test_trace_sees_skbs_and_xdp_frames_at_xmit()
{
	local raw='via packet dev eth0 src 10.0.1.2 at peer0 to 10.0.0.2'

	add_peer 0 1
	in_ns peer0 ethtool -K eth0 gro on
	load_steer eth0
	ip link set eth1 xdpdrv pinned "$bpf/steer"
	change xmit "attach obj $assorted prog wrong_type name first" \
		"attach pinned $bpf/steer name second"
	start_trace dev eth0 xmit filter 'udp and not port 9001'
	# shellcheck disable=SC2086 # They are words.
	traffic $raw port 9000,9001,"$xdp_tx" 'then' from peer1 $raw port "$xdp_redirect" >/dev/null
	expect_trace <<-END
	packet 1 eth0 xmit:
	bpf:first cont
	bpf:second cont
	packet 2 eth0 xmit:
	bpf:first cont
	bpf:second drop
	packet 3 eth0 xmit:
	bpf:first cont
	bpf:second drop
	END
	expect_match "$(<"$tmp/trace")" "*packet 3 eth0 xmit: udp * > 10.0.0.2:$xdp_redirect length 64*"
	look xmit
	expect "${counts[bpf:first]}, ${counts[bpf:second]}" '4 4 0 0 0 0, 4 2 0 2 0 0'

	# Frames have a shorter loop still for a lone program.
	change xmit 'detach name second'
	settle
	start_trace dev eth0 xmit
	# shellcheck disable=SC2086 # They are words.
	traffic from peer1 $raw port "$xdp_redirect" >/dev/null
	expect_trace <<<$'packet 1 eth0 xmit:\nbpf:first cont'
}

test_trace_says_that_a_point_is_closed()
{
	add_peer 0
	place "$1" 'bpf:policy required'
	start_trace
	send "${1/xmit/egress}"
	expect_trace <<-END
	packet 1 eth0 $1:
	drop: the point is closed, and 'hookctl check' says why
	END
}
variants test_trace_says_that_a_point_is_closed ingress egress xmit

test_trace_of_a_long_pipeline_keeps_the_entry_that_dropped()
{
	local i

	add_peer 0
	for ((i = 1; i < 200; i++)); do
		echo "attach dev eth0 ingress name e$i filter tcp drop"
	done >"$tmp/lines"
	hookctl apply - <<<"$(<"$tmp/lines")"$'\nattach dev eth0 ingress name wall filter udp drop'
	start_trace
	send ingress
	stop_trace
	expect_match "$(<"$tmp/trace")" $'*\n  bpf:e127 cont\n  (72 entries left out)\n  bpf:wall drop'
}

test_tracepoints_have_symbolic_verdicts_and_harmless_names()
{
	local events=$tracing/events/hookchain/enable

	add_peer 0
	mkprog 'pass ok' t
	add_tcx eth0 ingress pass
	add_tc eth0 ingress 1 t
	hookctl attach dev eth0 ingress name $'a\nb c' filter udp drop optional
	look ingress
	settle
	: >"$tracing/trace"
	echo 1 >"$events"
	defer sh -c "echo 0 >$events"
	send ingress
	echo 0 >"$events"
	send ingress
	expect "$(sed -En 's/skbaddr=[^ ]* //; s/.*: hookchain_//p' "$tracing/trace")" \
		"verdict: dev=eth0 point=ingress id=${ids[tcx:pass]} kind=tcx name=pass verdict=ok len=64 mark=0x0
skip: dev=eth0 point=ingress id=${ids[tc:1/bpf/t]} kind=tc name=1/bpf/t reason=ok by=${ids[tcx:pass]}
verdict: dev=eth0 point=ingress id=$((${ids[tc:1/bpf/t]} + 1)) kind=bpf name=a?b?c verdict=drop len=64 mark=0x0"
	expect_match "$(<"$tracing/events/hookchain/hookchain_verdict/format")" '*{ 2, "drop" }*'
}

run_tests "$@"
