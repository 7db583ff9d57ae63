#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# More than 64 tc filters that are treated alike are one entry, a span.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# filters add|del WHERE PREF...: each drops the port 9000 + PREF.
filters()
{
	local pref line batch='' flower='flower ip_proto udp'

	for pref in "${@:3}"; do
		line="filter $1 $2 pref $pref"
		[ "$1" = del ] ||
			line+=" protocol ip $flower dst_port $((9000 + pref)) action drop"
		batch+=$line$'\n'
	done
	tc -b - <<<"$batch"
}

# singles PREF...: how those filters are listed by themselves.
singles()
{
	local names=("${@/#/tc:}")

	echo "${names[*]/%//flower}"
}

test_span_grows_and_shrinks_with_its_filters()
{
	local where="dev eth0 $1"

	add_peer 0
	add_filters eth0 "$1"
	filters add "$where" {10..40} {42..74}
	expect_listed "$1" "$(singles {10..40} {42..74})"
	filters add "$where" 75
	expect_listed "$1" tc:10-75
	expect_passed "$1" '1 0 1 0 1' 9005,9010,9041,9075,9080

	filters add "$where" 5 41 80
	expect_listed "$1" tc:5-80
	expect_passed "$1" '0 0 0 1' 9005,9041,9080,9000
	look "$1"
	expect "${counts[tc:5-80]}" '9 4 0 5 0 0'

	filters del "$where" 5 42 80
	expect_listed "$1" tc:10-75
	expect_passed "$1" '1 0 1 0 1' 9005,9010,9042,9075,9080
	filters del "$where" 10
	expect_listed "$1" "$(singles {11..41} {43..75})"
	expect_passed "$1" '1 0 0' 9010,9011,9075
}
each_direction test_span_grows_and_shrinks_with_its_filters

test_selector_splits_a_span()
{
	add_peer 0
	mkprog wedge
	add_filters eth0 ingress
	filters add 'dev eth0 ingress' {1..140}
	place ingress 'tc:70/* disabled'
	expect_listed ingress 'tc:1-69 tc:70/flower tc:71-140'
	expect_passed ingress '0 1 0' 9069,9070,9071

	change ingress 'unplace tc:70/*' "attach pinned $bpf/wedge before tc:139/*"
	expect_listed ingress 'tc:1-138 bpf:wedge tc:139/flower tc:140/flower'
	expect_passed ingress '0 0 0 1' 9070,9138,9139,9141
	expect "$(runs wedge)" 2

	change ingress 'detach name wedge' 'place tc observer'
	expect_listed ingress tc:1-140
	expect_passed ingress '1 1' 9001,9140
}

test_each_point_of_a_shared_block_has_its_own_spans()
{
	add_peer 0
	tc qdisc add dev eth0 ingress_block 7 clsact
	filters add 'block 7' {2..70}
	add_dummies eth1
	tc qdisc add dev eth1 egress_block 7 clsact
	place ingress 'tc:70/* disabled'
	filters add 'block 7' 1 71
	expect_listed ingress 'tc:1-69 tc:70/flower tc:71/flower'
	expect_listed egress tc:1-71 eth1
	expect_passed ingress '0 1 0' 9001,9070,9071

	filters del 'block 7' {1..5}
	expect_listed ingress "$(singles {6..71})"
	expect_listed egress tc:6-71 eth1
	tc qdisc del dev eth0 clsact
	expect_listed ingress ''
	expect_listed egress tc:6-71 eth1
}

run_tests "$@"
