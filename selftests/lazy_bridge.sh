#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# br_netfilter's hooks are registered only while they matter, and no rule misses a packet.
# shellcheck source=selftests/bridge/lib.sh
. "$(dirname "$0")/bridge/lib.sh"

calls=/proc/sys/net/bridge/bridge-nf-call

# expect_hooked yes|no [COMMAND...]: whether br_netfilter has hooks here, or where COMMAND runs.
expect_hooked()
{
	local hooks got=no

	hooks=$("${@:2}" nft list hooks)
	[[ $hooks != *br_netfilter* ]] || got=yes
	expect $got "$1" "hooked, from line ${BASH_LINENO[0]}"
}

# Each of these supplies one condition with 1, and takes it away with 0.
set_module()
{
	if (($1)); then modprobe br_netfilter; else modprobe -r br_netfilter; fi
}

set_bridge()
{
	if (($1)); then add_bridge; else ip link del br0; fi
}

set_sysctl()
{
	echo "$1" >$calls-iptables
}

set_netlink_flag()
{
	ip link set br0 type bridge nf_call_iptables "$1"
}

set_sysfs_flag()
{
	echo "$1" >/sys/class/net/br0/bridge/nf_call_iptables
}

set_nft()
{
	if (($1)); then add_chain ip wall forward 0 drop; else nft delete table ip wall; fi
}

# A legacy table keeps its hooks for as long as its module is loaded.
set_iptables()
{
	if (($1)); then
		iptables-legacy -A FORWARD -j DROP
	else
		iptables-legacy -F FORWARD
		rmmod iptable_filter
	fi
}

test_hooks_come_and_go_with_the_last_condition()
{
	add_ends
	load_br_netfilter
	add_bridge
	[ "$1" = iptables ] || set_nft 1
	case $1 in
	*flag) set_sysctl 0 ;;
	iptables) ;;
	*) "set_$1" 0 ;;
	esac

	for _ in 1 2; do
		expect_hooked no
		[ "$1" = bridge ] || expect_bridged 1
		"set_$1" 1
		expect_bridged 0
		expect_hooked yes
		"set_$1" 0
	done
	expect_hooked no
}
variants test_hooks_come_and_go_with_the_last_condition \
	module bridge sysctl netlink_flag sysfs_flag nft iptables

test_flags_count_from_before_the_module_until_their_bridge_goes()
{
	add_ends
	add_bridge
	set_netlink_flag 1
	set_sysfs_flag 1
	ip link add br1 type bridge nf_call_iptables 1
	set_nft 1
	load_br_netfilter
	set_sysctl 0
	expect_bridged 0
	set_sysfs_flag 0
	expect_bridged 1
	expect_hooked yes
	ip link del br1
	expect_hooked no
}

test_only_hooks_that_could_see_a_bridged_packet_count()
{
	local family hook

	load_br_netfilter
	ip link add br0 type bridge
	nft -f - <<-END
	table inet idle { chain out { type filter hook output priority 0; }; }
	table inet idle { chain in { type filter hook ingress device br0 priority 0; }; }
	table bridge idle { chain over { type filter hook forward priority 0; }; }
	table ip asleep { flags dormant; chain over { type filter hook forward priority 0; }; }
	END
	nft -c 'table ip checked { chain over { type filter hook forward priority 0; }; }'
	expect_hooked no

	for family in ip ip6; do
		for hook in prerouting input forward postrouting; do
			add_chain $family watcher $hook 0
			expect_hooked yes
			nft delete table $family watcher
		done
		expect_hooked no
	done

	nft add table ip asleep
	expect_hooked yes
	nft delete table ip asleep
	# Neither of these is a chain: connection tracking, and a driver's own hook.
	nft add rule inet idle out ct state new
	expect_hooked yes
	nft delete table inet idle
	expect_hooked no
	ip link add link br0 name l3s type ipvlan mode l3s
	expect_hooked yes
}

test_a_switch_counts_only_for_its_own_family()
{
	load_br_netfilter
	ip link add br0 type bridge
	echo 0 >$calls-ip6tables
	add_chain ip6 wall forward 0 drop
	expect_hooked no
	echo 7 >$calls-ip6tables
	expect "$(<$calls-ip6tables)" 1
	expect_hooked yes
	echo 0 >$calls-ip6tables
	ip link set br0 type bridge nf_call_iptables 1 nf_call_arptables 1
	expect_hooked no
	ip link set br0 type bridge nf_call_ip6tables 1
	expect_hooked yes
}

test_each_namespace_has_its_own_conditions()
{
	load_br_netfilter
	ip link add br0 type bridge
	export -f add_chain expect_hooked expect fail
	# It dies with its hooks registered.
	unshare --map-root-user --net bash -ec "
		add_chain ip wall forward 0 drop
		expect_hooked no
		ip link add br0 type bridge
		expect_hooked yes"

	add_ns other
	in_ns other bash -ec 'ip link add br0 type bridge; add_chain ip wall forward 0 drop'
	expect_hooked no
	set_sysctl 0
	expect_hooked yes in_ns other
}

test_with_no_rule_the_bridge_is_one_without_br_netfilter()
{
	# The first has an IPv4 header in a frame that says IPv6.
	local malformed=(via packet ethertype 0x86dd tap eth0) too_long=(via packet size 1400)

	add_ends
	load_br_netfilter
	add_bridge
	ip link set right mtu 1000
	expect_bridged 1 "${malformed[@]}"
	expect_bridged 0 "${too_long[@]}"
	add_chain ip6 empty forward 0
	expect_bridged 0 "${malformed[@]}"
	expect_bridged 1 "${too_long[@]}"
}

# Packets wait in queue 0 until $holder gets SIGUSR1.
start_queue()
{
	local output

	exec {output}< <(exec hold_queue)
	holder=$!
	defer wait_until rmmod nfnetlink_queue
	defer kill $holder
	read -r -u "$output"
}

has_queued()
{
	local queued

	read -r _ _ queued _ </proc/self/net/netfilter/nfnetlink_queue
	((queued == $1))
}

# Removing any hook drops what is queued, and on stock losing a switch or a bridge removes none.
test_hooks_stay_rather_than_empty_nfqueue()
{
	add_ends
	load_br_netfilter
	add_bridge
	add_chain ip held forward 0 'queue num 0'
	start_queue
	expect_bridged 0

	set_sysctl 0
	has_queued 1
	expect_bridged 1
	expect_hooked yes
	set_sysctl 1
	expect_bridged 0
	has_queued 2
}

test_packet_that_waits_in_nfqueue_meets_a_rule_that_comes_meanwhile()
{
	add_ends
	load_br_netfilter
	add_bridge
	add_chain bridge held forward -200 'queue num 0'
	expect_hooked no
	start_queue
	expect_bridged 0
	has_queued 1
	add_chain ip wall forward 0 'counter drop'
	kill -USR1 $holder
	wait_until has_queued 0
	expect_match "$(nft list table ip wall)" '*counter packets 1 *'
}

# netfilter allows 1,024 hooks in one place.
test_a_change_fails_if_the_hooks_cannot_be_registered()
{
	local full='Argument list too long'

	add_ends
	load_br_netfilter
	add_bridge
	set_bridge 0
	printf 'table bridge full { chain c%s { type filter hook postrouting priority 0; }; }\n' \
		{1..1024} | nft -f -
	set_nft 1
	refused 2 "$full" ip link add br0 type bridge
	set_nft 0
	add_bridge
	refused 1 "$full" set_nft 1
	set_sysctl 0
	set_nft 1
	refused 1 "$full" set_sysctl 1
	refused 1 "$full" set_sysfs_flag 1
	refused 2 "$full" set_netlink_flag 1
	expect "$(<$calls-iptables) $(</sys/class/net/br0/bridge/nf_call_iptables)" '0 0'
	expect_hooked no

	nft delete chain bridge full c1
	expect_bridged 1
	set_sysctl 1
	expect_bridged 0
	set_sysctl 0
	expect_hooked no
}

declare -A requests=() replies=()

# serve NAME COMMAND...: keep it running, since a start costs more than all that it is asked to do.
serve()
{
	local request reply

	mkfifo "$tmp/$1"
	exec {reply}< <("${@:2}" <"$tmp/$1")
	exec {request}>"$tmp/$1"
	requests[$1]=$request replies[$1]=$reply
}

# ask NAME ANSWER LINE...: returns once a line that it prints starts with ANSWER.
ask()
{
	local line=''

	printf '%s\n' "${@:3}" >&"${requests[$1]}"
	until [[ $line == "$2"* ]]; do
		read -r -u "${replies[$1]}" line
	done
}

# load_with TOOL and flush_with TOOL ROUND
load_with()
{
	local wall='type filter hook forward priority 0; drop;'

	case $1 in
	nft) ask nft meta "table ip t { chain c { $wall }; }" 'describe meta mark' ;;
	iptables*) ask iptables '# done' '*filter' '-A FORWARD -j DROP' COMMIT '# done' ;;
	esac
}

flush_with()
{
	case $1 in
	nft) ask nft meta 'flush ruleset ip' 'describe meta mark' ;;
	iptables*)
		ask iptables '# done' '*filter' COMMIT '# done'
		[[ $1 = iptables-nft || $(($2 % 20)) != 0 ]] || rmmod iptable_filter
		;;
	esac
}

# A probe to port 7000 follows each load at once, and one to 7001 each flush. Meanwhile there are
# two floods: 9000 is bridged, and an old bridge chain must go on dropping 9001.
test_no_packet_leaks_in_200_loads_and_flushes()
{
	local round

	add_ends
	load_br_netfilter
	add_chain bridge old prerouting 0 'udp dport 9001 drop'
	add_bridge
	in_ns right nft -f - <<-END
	table ip probes {
		chain arrivals {
			type filter hook input priority 0
			udp dport 7000 counter drop
			udp dport 7001 counter drop
			udp dport 9001 counter drop
		}
	}
	END
	# This keeps the static keys on: patching code while another CPU floods is slow under QEMU.
	in_ns right ip link add idle type bridge
	in_ns right nft 'table inet idle { chain c { type filter hook forward priority 0; }; }'

	case $1 in
	nft) serve nft stdbuf -oL nft -i ;;
	iptables*) serve iptables stdbuf -oL "$1-restore" -v ;;
	esac
	# shellcheck disable=SC2016
	serve probe in_ns left \
		bash -c 'while read -r p; do echo >/dev/udp/10.0.0.2/$p; echo sent; done'
	start_traffic 0 ingress "${across[@]}"
	start_traffic 1 ingress "${across[@]}"
	renice -n 19 -p "${!traffic_jobs[@]}" >/dev/null

	for round in {1..200}; do
		load_with "$1"
		ask probe sent 7000
		flush_with "$1" "$round"
		ask probe sent 7001
	done
	stop_traffic
	((received)) || fail "the flood was never bridged"
	expect_match "$(in_ns right nft list table ip probes)" \
		'*7000 counter packets 0 *7001 counter packets 200 *9001 counter packets 0 *'
	expect_hooked no
}
variants test_no_packet_leaks_in_200_loads_and_flushes nft iptables-nft iptables-legacy

run_tests "$@"
