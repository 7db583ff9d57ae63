# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # The tests read the variables.
# What the tests of the early point share: a router that receives in bursts.
#
#	burst --> eth0 10.0.0.1, fd00::1    eth1 10.0.1.1, fd01::1 <-- veth --> peer1
#	          (a tap)
#
# 10.1.0.0/16 and fd11::/64 are behind peer1, which listens and never answers.

# shellcheck source=selftests/features/lib.sh
. "${BASH_SOURCE[0]%/*}/../features/lib.sh"

v4='from 10.0.0.2 to 10.1.0.1'
v6='from fd00::2 to fd11::1'
flowtable=nft:inet/r/f
listen_on=eth0
declare -A taken_before=()

# add_router [plain|napi|frags]
# shellcheck disable=SC2120
add_router()
{
	exec {tap}<>/dev/net/tun
	burst "$tap" attach eth0 "${1:-napi}"
	add_peer 1
	echo 1 >/proc/sys/net/ipv4/ip_forward
	# Then checksums are complete, and nothing is merged, when peer1 sees it.
	ethtool -K eth1 tx off >/dev/null
	ip -b - <<-END
	link set eth0 address 02:00:0a:00:00:01 up
	address add 10.0.0.1/24 dev eth0
	neighbour add 10.0.0.2 lladdr 02:00:0a:00:00:02 dev eth0
	route add 10.1.0.0/16 via 10.0.1.2
	END
}

add_ipv6()
{
	local conf=/proc/sys/net/ipv6/conf

	echo 1 >$conf/all/forwarding
	echo 1 | tee $conf/eth{0,1}/addr_gen_mode >/dev/null
	echo 0 | tee $conf/eth{0,1}/disable_ipv6 >/dev/null
	ip -b - <<-END
	address add fd00::1/64 dev eth0 nodad
	address add fd01::1/64 dev eth1 nodad
	neighbour add fd00::2 lladdr 02:00:0a:00:00:02 dev eth0
	neighbour add fd01::2 lladdr 02:00:0a:00:01:02 dev eth1
	route add fd11::/64 via fd01::2
	END
}

# add_flowtable [RULES [CHAINS]]: RULES come first in the forward chain.
add_flowtable()
{
	nft -f - <<-END
	flush ruleset
	table inet r {
		flowtable f { hook ingress priority 0; devices = { eth0, eth1 }; counter; }
		chain forward {
			type filter hook forward priority 0
			${1:-}
			oifname != "eth0" flow add @f
		}
		${2:-}
	}
	END
	echo 1 >/proc/sys/net/netfilter/nf_conntrack_tcp_be_liberal
}

# add_fast_router [RULES [CHAINS]]
# shellcheck disable=SC2120
add_fast_router()
{
	add_router
	add_flowtable "$@"
	place early $flowtable
}

# send_burst WORD...: as for burst. Sets $sent, $received, $disordered, $damaged and $last.
send_burst()
{
	local result

	settle
	# shellcheck disable=SC2048,SC2086 # Callers pass several words as one.
	result=$(burst "$tap" at peer1 "$listen_on" $*)
	read -r sent received disordered damaged _ last <<<"$result"
}

# expect_arrivals N WORD...: so many packets arrive, intact and in order.
expect_arrivals()
{
	send_burst "${@:2}"
	expect "$received $disordered $damaged" "$1 0 0" \
		"received, disordered, damaged, from line ${BASH_LINENO[0]}"
}

# count_taken: sets $taken to what the flowtable has forwarded from early and from ingress
# since the last call.
count_taken()
{
	local point now

	taken=''
	for point in early ingress; do
		look $point
		read -r _ _ _ _ now _ <<<"${counts[$flowtable]:-0 0 0 0 0}"
		taken+=${taken:+ }$((now - ${taken_before[$point]:-0}))
		taken_before[$point]=$now
	done
}

expect_taken()
{
	count_taken
	expect "$taken" "$1" "taken at early and ingress, from line ${BASH_LINENO[0]}"
}

# open_flows STREAM: send enough that up to eight flows are in the flowtable. TCP needs replies.
open_flows()
{
	if [[ $1 == tcp* ]]; then
		send_burst count 48 length 1 "$* turn 8" "$* turn 8 reply"
	else
		send_burst count 24 length 1 "$*"
	fi
	count_taken
}
