#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random requests, sound and spoiled, leave the kernel in order: see fuzz/requests.c.
# FIRST_SEED and SEEDS choose them. Each seed makes about 100.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# Devices of each link type, and entries of the kinds that hookchain does not register itself.
furnish()
{
	ip -b - <<-END
	link set lo up
	link add eth1 up type veth peer eth2
	link property add dev eth1 altname other-name
	link add br0 up type bridge mcast_snooping 0
	link set eth2 master br0 up
	tuntap add tun0 mode tun
	link set tun0 up
	END
	add_tcx eth0 ingress x
	add_tcx eth1 egress ok
	tc -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress pref 1 bpf da pinned $bpf/mark
	filter add dev eth0 ingress pref 2 protocol ip u32 match ip protocol 1 0xff action drop
	filter add dev eth0 egress pref 1 matchall action pass
	END
	nft -f - <<-END
	table netdev t {
		chain a { type filter hook ingress devices = { eth0, eth2 } priority 0; counter; }
		chain b { type filter hook egress device eth0 priority 0; counter; }
	}
	table inet t {
		flowtable f { hook ingress priority 1; devices = { eth0, eth1 }; }
	}
	END
}

load_fodder()
{
	mkprog x 'ok ok' 'no drop' 'mark mark 5' 'tag edit push-vlan' 'act action'
	load_xmit
	programs=("$bpf"/{x,x,x,x,ok,ok,no,mark,mark,tag,act,x_runs,pass,flip,resize,flip_skb})
}

# fuzz [COMMAND...]: which runs the fuzzer.
fuzz()
{
	local totals pattern='([0-9]+) refused, ([0-9]+) made a change'

	"$@" fuzz-requests "${FIRST_SEED:-1}" "${SEEDS:-10}" "/proc/self/fd/$jit_fd" \
		"${programs[@]}" >"$tmp/answers"
	totals=$(tail -n 1 "$tmp/answers")
	echo "$totals"
	[[ $totals =~ $pattern ]]
	((10 * BASH_REMATCH[2] > BASH_REMATCH[1])) || fail 'few requests made a change'
	[[ $(dmesg) != *'truncated extack'* ]] || fail "a refusal's message was cut short"
}

# expect_refusals SEEDS REASON...: requests that all failed the policy would pass too.
expect_refusals()
{
	local answers reason

	((${SEEDS:-10} >= $1)) || return 0
	answers=$(<"$tmp/answers")
	for reason in "${@:2}"; do
		[[ $answers == *"$reason"* ]] || fail "no refusal said '$reason'"
	done
}

test_requests_of_the_host()
{
	add_peer 0
	load_fodder
	furnish
	fuzz
	expect_refusals 10 policy lacks 'already exists' 'The generation is' 'link type'
	expect_refusals 200 cycle protected 'main name'
}

# The state that flushing must bring back includes the host's lines.
test_requests_of_a_container()
{
	add_container
	load_fodder
	export -f furnish add_tcx
	bpf=$bpf in_ns peer0 bash -ec "echo 1 >$no_ipv6; furnish"
	hookctl -n peer0 -b - <<-END
	attach dev eth0 ingress name a filter 'port 9001' drop owner host
	attach dev eth* egress name b pinned $bpf/x owner host
	place dev eth0 ingress tc:1/* first owner host
	END
	fuzz as_container
	expect_refusals 10 policy lacks 'already exists' 'more privileged' 'initial user namespace'
	expect_passed egress '1 0' 9000,9001
}

run_tests "$@"
