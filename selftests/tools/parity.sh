# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the parity tests add to lib.sh. They use no hookctl and also run on the stock kernel, which
# proves their expected values.
#
# They compare a packet's story, read from the trace buffer: what "log" programs wrote, in order;
# the reason if it was dropped; the sender's errno, if any; and "delivered" for each copy received.
#
# An nft rule cannot write there, so it does "dup to nft". That device is a sink: a dummy whose
# egress program has the same name, and logs.

# shellcheck source=selftests/lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

tracing=/sys/kernel/tracing
drop_event=$tracing/events/skb/kfree_skb
declare -A stories=()

set_drop_tracing()
{
	echo "$1" >$drop_event/enable
}

# setup [PROGRAM...]: peer0, and mkprog's programs. One named sink or nft gets a sink.
setup()
{
	local spec links='' filters=''

	add_peer 0
	for spec; do
		case ${spec%% *} in
		sink | nft)
			links+="link add ${spec%% *} up type dummy"$'\n'
			filters+="qdisc add dev ${spec%% *} clsact"$'\n'
			filters+="filter add dev ${spec%% *} egress $(da "${spec%% *}")"$'\n'
			;;
		esac
	done
	[ ! "$links" ] || ip -b - <<<"$links"
	((!$#)) || mkprog "$@"
	[ ! "$filters" ] || tc -b - <<<"$filters"

	# Netlink messages are skbs too, with no protocol.
	echo 'protocol != 0' >$drop_event/filter
	set_drop_tracing 1
	defer set_drop_tracing 0
}

# da NAME, act NAME: a program as a direct-action classifier, or an "action" program under matchall.
# Generated code calls the first directly, and the second through its classifier.
da()
{
	echo "bpf da pinned $bpf/$1"
}

act()
{
	echo "matchall action bpf pinned $bpf/$1 continue"
}

# These three change both points of eth0.
both_tcx()
{
	add_tcx eth0 ingress "$@"
	add_tcx eth0 egress "$@"
}

# both_tc add|replace|del SPEC...
both_tc()
{
	local spec point batch='qdisc replace dev eth0 clsact'

	for point in ingress egress; do
		for spec in "${@:2}"; do
			batch+=$'\n'"filter $1 dev eth0 $point $spec"
		done
	done
	tc -b - <<<"$batch"
}

# both_nft RULES
both_nft()
{
	nft -f - <<-END
	table netdev t {
		chain in { type filter hook ingress device eth0 priority 0; $1; }
		chain out { type filter hook egress device eth0 priority 0; $1; }
	}
	END
}

# add_vlan: "vlan" on both ends of eth0, with the addresses 10.0.7.1 and 10.0.7.2.
add_vlan()
{
	ip -b - <<-END
	link add vlan up link eth0 type vlan id 7
	address add 10.0.7.1/24 dev vlan
	neighbour add 10.0.7.2 lladdr 02:00:0a:00:00:02 dev vlan
	END
	ip -n peer0 -b - <<-END
	link add vlan up link eth0 type vlan id 7
	address add 10.0.7.2/24 dev vlan
	END
}

# peer_tc NAME: a program that sees what has left eth0.
peer_tc()
{
	in_ns peer0 tc -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress $(da "$1")
	END
}

read_trace()
{
	local - IFS=$'\n' line port=before

	set -f
	stories=()
	for line in $(<$tracing/trace); do
		case $line in
		'#'*) ;;
		*': port '*) port=${line##* } ;;
		*) stories[$port]+=" ${line##* }" ;;
		esac
	done
}

# follow WORD...: runs traffic, and fills $stories by port.
follow()
{
	local port error copies extra story

	settle
	: >$tracing/trace
	traffic trace "$@" >"$tmp/traffic"
	read_trace
	while read -r port _ _ error copies _ extra; do
		story=${stories[$port]:-}
		[ "$error" = 0 ] || story+=" $error"
		for ((copies += extra; copies; copies--)); do
			story+=' delivered'
		done
		stories[$port]=${story# }
	done <"$tmp/traffic"
}

# expect_story POINT STORY [WORD...]: of one packet through that point of eth0.
expect_story()
{
	route_of "$1"
	follow "${route[@]}" "${@:3}"
	expect "${stories[*]}" "$2" "$1, from lines ${BASH_LINENO[*]:0:2}"
}

# expect_both STORY [WORD...]: the same at both points. At the end of STORY, "drop" stands for
# tc's drop reason at that point, and "drop:REASON" for another; an egress drop fails the send.
expect_both()
{
	local in=$1 out=$1

	case $1 in
	*drop) in=${1%drop}TC_INGRESS out="${1%drop}TC_EGRESS ENOBUFS" ;;
	*drop:*) in=${1/drop:/} out="$in ENOBUFS" ;;
	esac
	expect_story ingress "$in" "${@:2}"
	expect_story egress "$out" "${@:2}"
}

# qdisc_counters DEV: prints the packets and the drops of its clsact or ingress qdisc.
qdisc_counters()
{
	[[ $(tc -s qdisc show dev "$1" ingress) =~ ([0-9]+)\ pkt\ \(dropped\ ([0-9]+) ]]
	echo "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
}

forward()
{
	echo 1 >/proc/sys/net/ipv4/ip_forward
}
