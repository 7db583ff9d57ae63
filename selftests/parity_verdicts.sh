#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every combination of a tcx, a tc and an nft verdict, or of their absence, in both directions.
# modes: jit loop
#
# The first hook of each kind takes its verdict from a digit of the UDP port, so one set of hooks
# serves all the packets. A second hook of the kind shows whether the kind went on.
#
#	port = 10000 + 1000 * tc + 100 * tcx + nft
#
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# By digit. Of the numbers, 1 is reclassify, 5 queued, 8 trap and 9 consumed.
tcx_verdicts=(cont ok drop redirect pipe stolen 1 9 42 -2)
da_verdicts=(cont ok drop redirect pipe stolen 8 1 5 9)
action_verdicts=(continue ok drop "bpf pinned $bpf/to_sink" pipe trap 'jump 5'
	'mirred egress redirect dev sink')
nft_verdicts=(continue accept drop 'fwd to sink')

# What the stock kernel does with each verdict, as one of:
#	next	the kind's next hook runs	end	the kind ends, and the next kind runs
#	ok	tcx and tc end			drop, redirect, steal
tcx_effects=(next ok drop redirect end end end end end end)
da_effects=(next end drop redirect next steal steal next next next)
action_effects=(next end drop redirect end steal end redirect)
nft_effects=(next next drop redirect)

commas()
{
	local IFS=,

	echo "$*"
}

attach_tcx()
{
	add_tcx eth0 "$point" tcx1
	((hooks == 1)) || add_tcx eth0 "$point" tcx2
}

detach_tcx()
{
	del_tcx eth0 "$point"
	((hooks == 1)) || del_tcx eth0 "$point"
}

attach_tc()
{
	local i ports filters=()

	if [ "$classifier" = da ]; then
		filters=("pref 1 $(da tc1)")
	else
		for i in "${!action_verdicts[@]}"; do
			ports="ip_proto udp dst_port 1${i}000-1${i}999"
			filters+=("pref 1 protocol ip flower $ports
				action bpf pinned $bpf/announce action ${action_verdicts[i]}")
		done
	fi
	((hooks == 1)) || filters+=("pref 2 $(da tc2)")
	add_filters eth0 "$point" "${filters[@]//$'\n'/}"
}

detach_tc()
{
	tc qdisc del dev eth0 clsact
}

attach_nft()
{
	local i rules='dup to nft'

	for i in "${!nft_verdicts[@]}"; do
		rules+="; udp dport & 3 == $i ${nft_verdicts[i]}"
	done
	add_nft eth0 "$point" first "$rules"
	((hooks == 1)) || add_nft eth0 "$point" second 'dup to nft' 1
}

# model_kind KIND EFFECT: adds to $story. Fails if the packet has gone.
model_kind()
{
	story+=" ${first_name[$1]}"
	case $2 in
	next) ((hooks == 1)) || story+=" ${second_name[$1]}"; return 0 ;;
	end | ok) return 0 ;;
	drop) story+=" ${drop_story[$1]}" ;;
	redirect) story+=' sink' ;;
	esac
	return 1
}

# model TCX TC NFT: sets $story for those effects, and adds to the qdisc's $packets and $drops.
model()
{
	local kind

	story=
	for kind in $kind_order; do
		case $kind:$1:$2:$3 in
		tcx:absent:* | tc:*:absent:* | nft:*:absent | tc:ok:*) ;;
		tcx:*) model_kind tcx "$1" || return 0 ;;
		nft:*) model_kind nft "$3" || return 0 ;;
		tc:*)
			((++packets))
			[ "$2" != drop ] || ((++drops))
			model_kind tc "$2" || return 0
			;;
		esac
	done
	story+=' delivered'
}

# check KIND...: all the combinations, with those kinds attached.
check()
{
	local x t n port story wrong=0 tcx=(absent) tc=(absent) nft=(absent) want=()

	[[ " $* " != *' tcx '* ]] || tcx=("${tcx_effects[@]}")
	[[ " $* " != *' tc '* ]] || tc=("${tc_effects[@]}")
	[[ " $* " != *' nft '* ]] || nft=("${nft_effects[@]}")
	for t in "${!tc[@]}"; do
		for x in "${!tcx[@]}"; do
			for n in "${!nft[@]}"; do
				model "${tcx[x]}" "${tc[t]}" "${nft[n]}"
				want[10000 + 1000 * t + 100 * x + n]=${story# }
			done
		done
	done
	follow "${route[@]}" port "$(commas "${!want[@]}")"
	for port in "${!want[@]}"; do
		[ "${stories[$port]}" = "${want[port]}" ] || ((++wrong > 10)) ||
			echo "$port: got '${stories[$port]}', expected '${want[port]}'"
	done
	expect "$wrong" 0 "wrong stories with ${*:-no hooks}"
	[ "${tc[0]}" = absent ] || expect "$(qdisc_counters eth0)" "$packets $drops" "qdisc with $*"
}

# POINT, da or action, and how many hooks of each kind.
test_all_combinations()
{
	local point=$1 classifier=$2 hooks=$3 kind_order='tcx tc nft' error='' packets=0 drops=0
	local tc_effects=("${da_effects[@]}")

	[ "$point" = ingress ] || kind_order='nft tcx tc' error=' ENOBUFS'
	local -A first_name=([tcx]=tcx1 [tc]=tc1 [nft]=nft)
	local -A second_name=([tcx]=tcx2 [tc]=tc2 [nft]=nft)
	local -A drop_story=([tcx]=TC_${1^^}$error [tc]=TC_${1^^}$error [nft]=NETFILTER_DROP$error)

	[ "$classifier" = da ] || first_name[tc]=announce tc_effects=("${action_effects[@]}")
	route_of "$point"
	setup 'sink log name' 'nft log name' 'tcx2 log name' 'tc2 log name' \
		'announce action log name pipe' 'to_sink action redirect sink' \
		"tcx1 log name redirect sink digit 100 $(commas "${tcx_verdicts[@]}")" \
		"tc1 log name redirect sink digit 1000 $(commas "${da_verdicts[@]}")"

	# Each step changes one kind.
	check
	attach_tcx; check tcx
	attach_tc; check tcx tc
	detach_tcx; check tc
	attach_nft; check tc nft
	attach_tcx; check tcx tc nft
	detach_tc; check tcx nft
	detach_tcx; check nft
}
variants test_all_combinations {ingress,egress}' '{'da 2','action 2','da 1'}

run_tests "$@"
