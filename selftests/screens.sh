#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Generated code calls a u32 or flower filter only if its screen admits the packet. Other chains
# have no screens, so each rule in chain 0 must count what its twin in chain 1 counts.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

frames=1500
rules=()

# wire POINT: frames will pass that point of eth0.
wire()
{
	point=$1 sender=eth0
	[ "$point" = egress ] || sender=eth1
	set_jit 1
	ip -b - <<-END
	link add eth0 mtu 5000 type veth peer eth1 mtu 5000
	link set eth0 up
	link set eth1 up
	END
	wait_link eth0 eth1
	add_filters eth0 "$point" 'pref 1000 matchall action goto chain 1'
}

# twins 'PREF PROTOCOL CLASSIFIER WORD...'...: rules that count, and let the packet go on.
twins()
{
	local rule pref protocol words chain index batch=''

	for rule; do
		read -r pref protocol words <<<"$rule"
		rules+=("$rule")
		for chain in 0 1; do
			index=$((1000 + 2 * ${#rules[@]} + chain))
			batch+="filter add dev eth0 $point chain $chain pref $pref"
			batch+=" protocol $protocol $words action continue index $index"$'\n'
		done
	done
	tc -b - <<<"$batch"
}

# Sends the frames, and sets $hits by action index.
count_hits()
{
	local index packets

	settle
	oddframes "$sender" "$frames"
	hits=()
	while read -r index packets; do
		hits[index]=$packets
	done < <(tc -s actions list action gact |
		 awk '$1 == "index" { i = $2 } $1 == "Sent" { print i, $4 }')
}

expect_twins_agree()
{
	local i

	count_hits
	for i in "${!rules[@]}"; do
		expect "${hits[2 * i + 1002]}" "${hits[2 * i + 1003]}" "hits of ${rules[i]}"
		# A packet socket puts the network header behind the tags, where rules miss them.
		((hits[2 * i + 1002])) || [[ $point:${rules[i]} == egress:*802.1q* ]] ||
			fail "no frame matches ${rules[i]}"
	done
}

flower_rules=(
	'1 ip flower dst_ip 10.0.0.1'
	'2 ip flower src_ip 10.0.0.2/31 dst_ip 10.0.0.3'
	'3 ip flower dst_ip 0.0.0.0/4'
	'4 ip flower ip_proto udp dst_port 53'
	'5 ip flower ip_proto tcp src_port 80 dst_port 53'
	'6 ip flower ip_proto udp dst_port 1/0xfff0'
	'7 ip flower ip_proto sctp dst_port 80'
	'8 ip flower ip_proto udp dst_ip 10.0.0.1 dst_port 50-60'
	'9 ip flower ip_proto icmp'
	'10 ip flower ip_flags frag dst_ip 10.0.0.2'
	'11 ipv6 flower dst_ip 2001:db8::1'
	'12 ipv6 flower src_ip 2001:db8::2 dst_ip 2001:db8::/64 ip_proto udp dst_port 53'
	'13 ipv6 flower ip_proto tcp dst_port 80'
	'14 ipv6 flower ip_proto sctp src_port 53'
	'15 802.1q flower vlan_id 7 vlan_ethtype ip dst_ip 10.0.0.1'
	'15 802.1q flower vlan_id 8 vlan_ethtype ipv6 ip_proto udp dst_port 80'
	'16 802.1q flower vlan_ethtype 802.1q cvlan_ethtype ip src_ip 10.0.0.3'
	'17 ip flower dst_ip 10.0.0.1 src_ip 10.0.0.1'
	'17 ip flower dst_ip 10.0.0.2 src_ip 10.0.0.0'
	'17 ip flower ip_proto udp dst_port 80'
	'18 all flower dst_mac 02:00:00:00:00:01'
)

u32_rules=(
	'21 ip u32 match ip dst 10.0.0.1/32'
	'22 all u32 match ip src 10.0.0.2/31 match ip dport 53 0xffff'
	'23 ip u32 match ip protocol 6 0xff'
	'23 ip u32 match ip dst 10.0.0.2/32'
	'23 ip u32 match ip dst 10.0.0.3/32'
	'24 ipv6 u32 match ip6 dst 2001:db8::3/128'
	'25 all u32 match u16 0x0800 0xffff at -2 match ip src 10.0.0.1/32'
	'26 all u32 match u32 0 0'
	'27 802.1q u32 match ip dst 10.0.0.0/32'
	'28 all u32 match u32 0 0xffffffff at 2000'
	'29 ip u32 match u16 0x4600 0xff00 at nexthdr+0'
)

test_odd_frames_meet_the_same_rules()
{
	wire "$1"
	twins "${flower_rules[@]}" "${u32_rules[@]}"
	expect_twins_agree
	has_mode jit "$1"
}
each_direction test_odd_frames_meet_the_same_rules

test_odd_frames_meet_the_same_rules_in_a_span()
{
	local fillers=() pref

	wire ingress
	twins "${flower_rules[@]}" "${u32_rules[@]}"
	for pref in {101..140}; do
		fillers+=("pref $pref protocol ip u32 match ip dst 192.0.2.$pref/32 action drop")
	done
	add_filters eth0 ingress "${fillers[@]}"
	expect_listed ingress tc:1-1000
	expect_twins_agree
}

test_rules_that_come_later_match_at_once()
{
	local length more=()

	frames=400
	wire ingress
	twins '1 ip flower dst_ip 10.0.0.0' '2 ip u32 match ip dst 10.0.0.0/32' \
		'3 ip flower src_ip 10.0.0.0' '4 ip u32 match ip src 10.0.0.0/32'
	expect_twins_agree
	twins '1 ip flower dst_ip 10.0.0.1' '2 ip u32 match ip dst 10.0.0.1/32'
	twins '1 ip flower ip_proto tcp' '2 ip u32 match ip protocol 6 0xff'
	expect_twins_agree

	# More shapes than a screen holds, and then one that it has.
	for length in {9..32}; do
		more+=("pref 3 protocol ip flower "{src,dst}"_ip 11.0.0.0/$length action drop")
		more+=("pref 4 protocol ip u32 match ip dst 11.0.0.0/$length action drop")
	done
	add_filters eth0 ingress "${more[@]}" "${more[@]/#/chain 1 }"
	twins '3 ip flower ip_proto udp' '4 ip u32 match ip protocol 17 0xff'
	twins '3 ip flower src_ip 10.0.0.1' '4 ip u32 match ip src 10.0.0.1/32'
	expect_twins_agree
}

test_replaced_flower_rule_matches_its_new_key()
{
	local rule='pref 1 protocol ip handle 1 flower ip_proto udp dst_port'

	set_jit 1
	add_peer 0
	both_tc add "$rule 9001 action drop"
	expect_passed ingress '1 0' 9000,9001
	both_tc replace "$rule 9000 action drop"
	expect_passed ingress '0 1' 9000,9001
}

test_flower_rules_added_on_two_cpus_all_match()
{
	local cpu port pids=() rule='pref 1 protocol ip flower ip_proto udp dst_port'

	set_jit 1
	add_peer 0
	add_filters eth0 ingress "$rule 1 action drop"
	settle
	for cpu in 0 1; do
		for ((port = 9001 + cpu; port <= 9040; port += 2)); do
			echo "filter add dev eth0 ingress $rule $port action drop"
		done | tc -b - &
		pids+=($!)
	done
	wait "${pids[0]}"
	wait "${pids[1]}"
	expect_passed ingress "1$(printf ' 0%.0s' {1..40})" "9000$(printf ,%s {9001..9040})"
}

# The u32 filters of one qdisc share their tables, even between ingress and egress.
test_u32_rule_in_the_table_of_another_filter_matches()
{
	set_jit 1
	add_peer 0
	add_filters eth0 ingress 'pref 1 protocol ip u32 match ip dport 9001 0xffff action drop'
	expect_passed ingress '1 0 1' 9000,9001,9002
	add_filters eth0 egress \
		'pref 2 protocol ip u32 ht 800: match ip dport 9002 0xffff action drop'
	expect_passed ingress '1 0 0' 9000,9001,9002
}

test_u32_link_is_followed()
{
	local link='link 1: offset at 0 mask f00 shift 6'

	set_jit 1
	add_peer 0
	add_filters eth0 ingress 'pref 1 protocol ip handle 1: u32 divisor 1' \
		'pref 1 protocol ip u32 ht 1: match udp dst 9001 0xffff action drop' \
		"pref 1 protocol ip u32 match ip protocol 17 0xff $link"
	expect_passed ingress '1 0' 9000,9001
}

test_filters_see_what_earlier_actions_did()
{
	local tunnel='tunnel_key set id 5 src_ip 192.0.2.1 dst_ip 192.0.2.2 dst_port 4789'
	local rewrite='pedit munge ip dst set 10.0.0.9'

	frames=400
	wire ingress
	add_filters eth0 ingress "pref 1 matchall action vlan pop pipe action $tunnel continue" \
		"pref 2 protocol ip flower dst_ip 10.0.0.1 action $rewrite continue"
	twins '3 ip flower enc_key_id 5 dst_ip 10.0.0.2' '4 ip flower enc_dst_ip 192.0.2.2' \
		'5 ip flower dst_ip 10.0.0.9' '6 ip u32 match ip dst 10.0.0.9/32'
	expect_twins_agree
}

test_flower_follows_a_bpf_flow_dissector()
{
	frames=50
	wire egress
	twins '1 ip flower dst_ip 192.0.2.1'
	count_hits
	expect "${hits[1002]}" 0
	bpftool prog load "$HOOKCHAIN_OUT/selftests/screens/dissector.bpf.o" "$bpf/misread"
	bpftool prog attach pinned "$bpf/misread" flow_dissector
	expect_twins_agree
}

engines()
{
	pipeline eth0 ingress '[.entries[].engine] | join(" ")'
}

test_show_says_how_each_filter_runs()
{
	add_peer 0
	mkprog a
	add_filters eth0 ingress 'pref 1 protocol ip flower dst_ip 192.0.2.1 action drop' \
		'pref 2 protocol ip u32 match ip dst 192.0.2.1/32 action drop' \
		'pref 3 flower dst_mac 02:00:00:00:00:01 action drop' "pref 4 $(da a)" \
		'pref 5 matchall action ok' 'pref 6 handle 1 fw action ok'
	set_jit 1
	expect "$(engines)" 'lookup lookup stock native native stock'
	add_filters eth0 ingress \
		'pref 2 protocol ip u32 match ip dst 192.0.2.2/32 match mark 1 1 action continue'
	expect "$(engines)" 'lookup stock stock native native stock'
	set_jit 0
	expect "$(engines)" 'stock stock stock stock stock stock'
}

run_tests "$@"
