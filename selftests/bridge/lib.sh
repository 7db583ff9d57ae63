# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of br_netfilter share.
#
#	eth0 10.0.0.1 in "left" <-- veth --> left [br0] right <-- veth --> eth0 10.0.0.2 in "right"

# shellcheck source=selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

across=(from left at right src 10.0.0.1 to 10.0.0.2)

load_br_netfilter()
{
	modprobe br_netfilter
	defer modprobe -r br_netfilter
}

# add_end NAME N OTHER_N
add_end()
{
	add_ns "$1"
	ip link add "$1" up type veth peer eth0 address "02:00:0a:00:00:0$2" netns "$1"
	ip -n "$1" -b - <<-END
	link set eth0 up
	address add 10.0.0.$2/24 dev eth0
	neighbour add 10.0.0.$3 lladdr 02:00:0a:00:00:0$3 dev eth0
	END
	wait_link "$1"
}

add_ends()
{
	add_end left 1 2
	add_end right 2 1
}

add_bridge()
{
	ip -b - <<-END
	link add br0 up type bridge mcast_snooping 0
	link set left master br0
	link set right master br0
	END
}

# add_chain FAMILY NAME HOOK PRIORITY [RULE]: in a table of its own, with the same name.
add_chain()
{
	nft "table $1 $2 { chain $2 { type filter hook $3 priority $4; ${5:+$5;} }; }"
}

# expect_bridged N [WORD...]: how many of one packet get across.
expect_bridged()
{
	send_raw "${across[@]}" "${@:2}"
	expect "$received" "$1" "bridged, from line ${BASH_LINENO[0]}"
}
