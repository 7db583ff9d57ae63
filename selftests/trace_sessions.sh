#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl trace: its bounds, its lifetime and its capture files.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

setup_one()
{
	add_peer 0
	change ingress 'attach name wall filter tcp drop'
}

test_flood_is_bounded_and_every_lost_record_is_counted()
{
	local line printed=0 missed=0

	ip link add eth0 up type dummy
	change egress 'attach name wall filter tcp drop'
	start_trace
	kill -STOP "${tracers[trace]}"
	wait_until grep -q '^State:.T' "/proc/${tracers[trace]}/status"
	pktgen eth0 'xmit_mode queue_xmit' 'count 10000'
	kill -CONT "${tracers[trace]}"
	wait_until grep -q '^lost' "$tmp/trace"
	pktgen eth0 'xmit_mode queue_xmit' 'count 5'
	stop_trace

	printed=$(grep -c ' packet ' "$tmp/trace")
	line=$(grep '^lost' "$tmp/trace")
	read -r _ missed _ <<<"$line"
	look egress
	expect "$((printed + missed)) ${counts[bpf:wall]%% *}" '10005 10005'
	((printed > 100 && missed > 5000)) || fail "$printed printed, $missed lost"
	expect_match "$(tail -n 2 "$tmp/trace")" '* packet 10005 *'
}

# Records that wait for the first run to end are not in any socket's count.
test_few_records_wait_however_many_runs_a_packet_leads_to()
{
	local mirrors

	add_peer 0
	ip link add sink up type dummy
	printf -v mirrors ' action mirred egress mirror dev sink%.0s' {1..20}
	add_filters eth0 ingress "matchall$mirrors"
	add_nft sink egress s
	start_trace
	send ingress
	stop_trace
	expect "$(awk '$2 == "packet" { print $4 }' "$tmp/trace" | uniq -c | xargs)" \
		'5 sink 1 eth0 15 sink'
}

test_trace_ends_with_its_device_and_keeps_its_records()
{
	local status=0

	setup_one
	start_trace dev eth0
	kill -STOP "${tracers[trace]}"
	send ingress
	ip link del eth0
	kill -CONT "${tracers[trace]}"
	wait "${tracers[trace]}" || status=$?
	expect_match "$status $(<"$tmp/trace")" '2 * packet 1 eth0 ingress: *bpf:wall cont'
}

# A process's first netlink socket has its pid for an address.
test_only_the_kernel_can_send_to_a_trace()
{
	local pid address

	start_trace
	pid=${tracers[trace]}
	printf -v address x0000%02x%02x%02x0000000000 $((pid & 255)) $((pid >> 8 & 255)) $((pid >> 16))
	refused 1 'Connection refused' socat -u - "SOCKET-SENDTO:16:3:16:$address" <<<hello
	expect_trace </dev/null
}

test_trace_takes_generated_code_only_where_it_looks_and_ends_with_its_process()
{
	add_peer 0 1
	set_jit 1
	hookctl attach dev 'eth*' ingress name wall filter tcp drop
	start_trace dev eth0
	settle
	has_mode loop ingress
	has_mode jit ingress eth1
	kill -KILL "${tracers[trace]}"
	wait_until has_mode jit ingress
}

test_trace_sees_only_its_own_namespace()
{
	add_container
	change ingress 'attach name host filter tcp drop'
	as_container hookctl attach dev eth0 egress name guest filter tcp drop
	start_trace filter udp
	start_tracer inside nsenter --target "$container" --user --net --preserve-credentials \
		hookctl trace filter udp
	send ingress
	expect_trace <<<$'packet 1 eth0 ingress:\nbpf:host cont'
	expect_trace inside <<<$'packet 1 eth0 egress:\nbpf:guest cont'
}

test_a_namespace_has_eight_traces_that_each_have_their_own_filter()
{
	local port

	setup_one
	for port in 1 2 3 4 5 6 7 8; do
		start_tracer "port$port" hookctl trace filter "port $port or port 9"
	done
	refused 2 'at most 8 traces' hookctl trace
	hookctl -n peer0 trace count 0 2>/dev/null
	send ingress port 1,8,9
	for port in 1 8; do
		expect_trace "port$port" <<-END
		packet 1 eth0 ingress:
		bpf:wall cont
		packet 2 eth0 ingress:
		bpf:wall cont
		END
	done
	expect_trace port2 <<<$'packet 1 eth0 ingress:\nbpf:wall cont'
	hookctl trace count 0 2>/dev/null
}

test_count_ends_the_trace()
{
	setup_one
	start_tracer trace hookctl -j trace count 2
	send ingress count 5 via packet vlan 7
	wait "${tracers[trace]}"
	expect "$(jq -c 'del(.time, .ifindex, .sport, .entries[].id) | select(.packet > 1)' \
		"$tmp/trace")" \
		'{"event":"packet","packet":2,"dev":"eth0","point":"ingress","vlans":[7],"protocol":"udp","src":"10.0.0.2","dst":"10.0.0.1","dport":9000,"length":68,"mark":0,"verdict":"cont","entries":[{"kind":"bpf","name":"wall","verdict":"cont"}]}'
}

test_tcpdump_reads_the_captures()
{
	setup_one
	ip -b - <<-END
	link add tunnel0 up type ipip local 10.0.0.1 remote 10.0.0.2
	route add 10.9.0.0/24 dev tunnel0
	END
	hookctl attach dev tunnel0 egress name wall filter udp drop
	start_trace dev eth0 write "$tmp/one.pcap"
	start_tracer all.pcap hookctl trace write -
	send ingress via packet vlan 7 size 1000
	send_raw to 10.9.0.1
	stop_trace
	stop_trace all.pcap

	expect_match "$(tcpdump -Z root -envvr "$tmp/one.pcap" 2>/dev/null)" \
		'* > 02:00:0a:00:00:01, * length 1046: vlan 7, *> 10.0.0.1.9000: *UDP, length 1000'
	expect_match "$(tcpdump -Z root -nr "$tmp/all.pcap" 2>/dev/null)" \
		'* eth0  In *IP 10.0.0.2.* length 1000'$'\n''* tunnel0 Out IP * > 10.9.0.1.9000: UDP*'
}

test_summary_names_the_usual_protocols()
{
	add_peer 0
	echo 0 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6
	ip -b - <<-END
	address add fd00::1/64 dev eth0 nodad
	neighbour add fd00::2 lladdr 02:00:0a:00:00:02 dev eth0
	END
	add_nft eth0 egress c
	start_trace filter 'tcp or arp or icmp or ip6 dst fd00::2 or ether proto 0x88b5'
	echo 2>/dev/null >/dev/tcp/10.0.0.2/80 || :
	echo >/dev/udp/fd00::2/53
	head -c 2000 /dev/zero >/dev/udp/fd00::2/53
	echo >/dev/udp/10.0.0.3/53
	send ingress port 7 at peer0
	send egress via packet ethertype 0x88b5
	stop_trace
	expect "$(sed -En 's/:[0-9]{5} >/ >/; s/.*egress: (.*) length.*/\1/p' "$tmp/trace" |
		awk '!seen[$0]++')" 'tcp 10.0.0.1 > 10.0.0.2:80 syn
udp [fd00::1] > [fd00::2]:53
udp fd00::1 > fd00::2 fragment
arp 10.0.0.1 > 10.0.0.3 request
icmp 10.0.0.1 > 10.0.0.2 type 3 code 3
ethertype-0x88b5 '"$(</sys/class/net/eth0/address)"' > 02:00:0a:00:00:02'
}

test_bad_requests_are_refused()
{
	ip link add tunnel0 type ipip local 10.0.0.1
	refused 1 "bad filter 'udp and'" hookctl trace filter 'udp and'
	refused 1 'count is given twice' hookctl trace count 1 count 2
	refused 1 "unknown keyword 'sideways'" hookctl trace dev lo sideways
	refused 1 'cannot write /nowhere/x: No such' hookctl trace write /nowhere/x
	refused 1 'cannot write the capture: No space' hookctl trace write /dev/full
	refused 2 'dev d9: There is no such device' hookctl trace dev d9
	refused 2 'no meaning' hookctl trace dev tunnel0 filter 'ether src 2:0:0:0:0:1'
	refused 2 CAP_NET_ADMIN setpriv --bounding-set -net_admin hookctl trace
}

run_tests "$@"
