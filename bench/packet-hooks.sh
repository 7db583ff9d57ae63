# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The words that packet-rows.sh is written in. They hook $point of $dev.

# tcx PROGRAM [COUNT]
tcx()
{
	bench-tcx add "$dev" "$point" "$programs" "$1" "${2:-1}"
}

# A tcx program that accepts, and has the packet skip nft, which on egress would come first.
tcx_bypass()
{
	bench-tcx add "$dev" "$point" "$HOOKCHAIN_OUT/bench/bypass.bpf.o" bypass 1
	hookctl place dev "$dev" "$point" tcx first
}

# attach POINT PROGRAM [OPTION...]: one of programs.bpf.c, or "filter", which drops the
# hostile packet.
attach()
{
	local program=(pinned "$pins/$2")

	[ "$2" != filter ] || program=(filter 'udp dst port 23' drop)
	hookctl attach dev "$dev" "$1" name bench "${program[@]}" "${@:3}"
}

# filters [FILTER...]: a clsact qdisc, and a pref for each FILTER, unless $one_pref is set.
filters()
{
	local script="qdisc add dev $dev clsact" filter pref=0

	for filter; do
		script+=$'\n'"filter add dev $dev $point pref ${one_pref:-$((++pref))} $filter"
	done
	tc -b - <<<"$script"
}

# clsbpf PROGRAM...: one of programs.bpf.c, or "classic", which continues.
clsbpf()
{
	local list=() program

	for program; do
		case $program in
		classic) list+=("bpf da bytecode '1,6 0 0 4294967295,'") ;;
		*) list+=("bpf da pinned $pins/$program") ;;
		esac
	done
	filters "${list[@]}"
}

# filter_list COUNT FORMAT: FORMAT takes a destination. The last is the hostile packet's.
filter_list()
{
	local list=() i

	for ((i = 1; i < $1; i++)); do
		address $i
		list+=("${2/\%s/$address}")
	done
	filters "${list[@]}" "${2/\%s/4.3.2.1}"
}

# filter_rules COUNT FORMAT: the same as the rules of one filter.
filter_rules()
{
	one_pref=1 filter_list "$@"
}

load_ruleset()
{
	echo "$1" >"$TMPDIR/ruleset"
	nft -f "$TMPDIR/ruleset"
}

# chains BODY...: a base chain for each.
chains()
{
	local text='' body n=0

	for body; do
		text+="chain c$((++n)) { type filter hook $point device $dev priority $n"$'\n'
		text+=$body$'\n}\n'
	done
	load_ruleset "table netdev bench { $text }"
}

# rule_list COUNT [N]: rules that all differ. The last drops the hostile packet,
# and the Nth the ordinary one.
rule_list()
{
	local rules=() i

	for ((i = 1; i < $1; i++)); do
		address $i
		rules[i]="ip saddr $address udp dport $((10000 + i)) drop"
	done
	rules[$1]='ip saddr 4.3.2.2 udp dport 23 drop'
	(($# == 1)) || rules[$2]='ip saddr 192.0.2.1 udp dport 9000 drop'
	chains "$(printf '%s\n' "${rules[@]}")"
}

# address_set COUNT: one of them is the hostile packet's source.
address_set()
{
	local set=4.3.2.2 i

	for ((i = 1; i < $1; i++)); do
		address $i
		set+=", $address"
	done
	chains "ip saddr { $set } drop"
}

# load_main TEXT: its chain "main" becomes the base chain.
load_main()
{
	load_ruleset "add table netdev bench
		add chain netdev bench main { type filter hook $point device $dev priority 0; }
		$1"
}

# ruleset NAME: a file of rulesets/.
ruleset()
{
	load_main "$(<"$here/rulesets/$1.nft")"
}

# The ruleset that goes with the row's traffic.
site()
{
	load_main "$("$here/sites/$traffic")"
}

# elsewhere COMMAND...: hook another device.
elsewhere()
{
	local dev=other

	[ -e /sys/class/net/$dev ] || ip link add $dev group 1 up type dummy
	"$@"
}
