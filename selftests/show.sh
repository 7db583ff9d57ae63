#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What show adds to the list of entries, and hookctl metrics.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

test_details_tie_entries_to_links_handles_and_placements()
{
	local link

	add_dummies eth0
	mkprog x t
	link=$(mklink "$bpf/x" eth0 tcx_ingress "$bpf/link")
	add_filters eth0 ingress "pref 1 handle 7 $(da t)" 'pref 2 u32 match u8 0 0 action ok'
	add_nft eth0 ingress c
	place ingress 'tc:2/* first' 'tcx:none last' 'tc protected'
	expect "$(hookctl -d show | sed -n 's/^      *//p')" "handle 800::800 placed-by tc:2/* placed-by tc
link-id $link
handle 0x7 placed-by tc
handle 1"
	expect "$(json '.[0].entries | map([.link_id // .handle // .handles, .placed_by])' -d show)" \
		"[[[\"800::800\"],[\"tc:2/*\",\"tc\"]],[$link,null],[[\"0x7\"],[\"tc\"]],[1,null]]"
}

test_show_lists_programs_outside_the_pipelines()
{
	add_peer 0
	load_xdp
	mkprog sent came
	ip -b - <<-END
	link set eth0 xdpdrv pinned $bpf/steer
	link add bare type netkit
	link add pod type netkit
	END
	mklink "$bpf/sent" pod netkit_primary "$bpf/primary" >/dev/null
	mklink "$bpf/came" pod netkit_peer "$bpf/peer" >/dev/null
	expect "$(hookctl show | sed 's/ generation.*//')" 'eth0 ingress
  outside xdpdrv steer
pod ingress
  outside netkit came
pod egress
  outside netkit sent'
	expect "$(json 'map(.outside[] | [.type, .mode, .name, .prog_id > 0, .link_id > 0])' show)" \
		'[["xdp","drv","steer",true,false],["netkit",null,"came",true,true],["netkit",null,"sent",true,true]]'
}

test_show_marks_an_entry_that_every_packet_skips_until_one_does_not()
{
	add_peer 0
	mkprog x
	add_tcx eth0 egress x
	send egress via bypass
	expect_match "$(hookctl show)" '* x  *never reached: every packet skips it'
	expect "$(json '.[0].entries[0].never_reached' show)" true
	send egress
	expect_match "$(hookctl show)" '* x'
}

on_terminal()
{
	script -qec "$*" /dev/null </dev/null
}

test_colour_is_only_for_a_terminal()
{
	add_peer 0
	change ingress 'attach name wall filter udp drop'
	send ingress
	expect_match "$(on_terminal TERM=xterm hookctl -s show)" \
		$'\e\[1meth0 ingress\e\[0m*wall    1     0     0     \e\[31m1\e\[0m     0*'
	{
		on_terminal TERM=xterm NO_COLOR=1 hookctl -s show
		TERM=xterm hookctl -s show
	} >"$tmp/plain"
	[[ $(<"$tmp/plain") != *$'\e'* ]] || fail 'colour where none is wanted'
}

setup_counted()
{
	add_peer 0 1
	mkprog 'pass port 1 ok' 'deny port 2 drop'
	add_tcx eth0 ingress pass deny
	add_tcx eth1 ingress deny
	rm "$bpf"/deny*
	mkprog 'deny port 3 drop'
	add_tcx eth0 ingress deny
	hookctl place dev eth1 egress bpf required
	traffic from peer0 to 10.0.0.1 port 1,2,3,4 'then' from peer1 to 10.0.1.1 port 2 >/dev/null
}

test_metrics_are_the_counters_by_device_or_summed()
{
	local deny='point="ingress",kind="tcx",name="deny"'

	setup_counted
	expect "$(hookctl metrics | sed -n '/deny.* [1-9]\|closed{.* 1$/s/^hookchain_//p')" \
		"entry_packets_total{dev=\"eth0\",$deny,verdict=\"cont\"} 3
entry_packets_total{dev=\"eth0\",$deny,verdict=\"drop\"} 2
entry_packets_total{dev=\"eth1\",$deny,verdict=\"drop\"} 1
entry_skipped_packets_total{dev=\"eth0\",$deny} 2
pipeline_closed{dev=\"eth1\",point=\"egress\"} 1"
	expect "$(hookctl metrics sum | sed -n '/deny.*drop\|entries{/s/^hookchain_//p')" \
		"entry_packets_total{$deny,verdict=\"drop\"} 3
pipeline_entries{point=\"ingress\"} 4
pipeline_entries{point=\"egress\"} 0"
	[[ $(hookctl metrics dev eth1 ingress) != *@(eth0|egress)* ]] || fail 'more than was asked for'
	refused 1 "Prometheus's format" hookctl -j metrics
}

test_hostile_names_are_harmless_in_every_output_and_promtool_accepts_metrics()
{
	local dev=$'e"\e\xff\\' output

	add_peer 0
	ip link add "$dev" up type dummy
	mkprog 'turn redirect '"$dev" after
	hookctl attach dev eth0 ingress name "$hostile" pinned "$bpf/turn" owner "$hostile"
	hookctl attach dev "$dev" egress name "$hostile" filter udp ok optional
	hookctl attach dev "$dev" egress name "${hostile/$'\xff'/$'\xfe'}" pinned "$bpf/after"
	start_trace
	start_tracer trace.json hookctl -j trace
	send ingress
	stop_trace
	stop_trace trace.json
	hookctl -s -d show >"$tmp/show"
	hookctl -j -s -d show >"$tmp/show.json"
	hookctl metrics >"$tmp/metrics"

	for output in trace trace.json show show.json metrics; do
		expect_harmless "$tmp/$output"
		expect_match "$(<"$tmp/$output")" '*2J*2J*2J*' "$output"
	done
	expect "$(jq -s length "$tmp/trace.json" "$tmp/show.json")" 3
	expect "$(promtool check metrics <"$tmp/metrics" 2>&1)" ''
	expect "$(sed 's/ [0-9]*$//' "$tmp/metrics" | sort | uniq -d)" '' 'series that appear twice'
}

run_tests "$@"
