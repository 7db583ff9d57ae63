# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The library that every test sources. A test is an executable file like this:
#
#	#!/bin/bash
#	# SPDX-License-Identifier: GPL-2.0
#	# What it shows.
#	# modes: jit loop
#	# shellcheck source=selftests/lib.sh
#	. "$(dirname "$0")/lib.sh"
#
#	test_tcx_drop_stops_the_packet()
#	{
#		add_peer 0
#		mkprog 'guard drop'
#		add_tcx eth0 "$1" guard
#		send "$1" count 3
#		expect "$received $(runs guard)" "0 3"
#	}
#	variants test_tcx_drop_stops_the_packet ingress egress
#
#	run_tests "$@"
#
# Run it, or the cases that match globs, with scripts/vm -- selftests/FILE [GLOB...].
# With the "modes" line, selftests/run runs it on generated code and again on the C loop.
#
# Each test_* function is one KTAP case. It runs under "set -euo pipefail" in a process, a network
# namespace, a bpffs and a $tmp folder of its own, which all go when it ends, as do its background
# jobs. What it prints becomes diagnostics. "! COMMAND" never stops it: use refused.
#
# Cases
#	variants FUNCTION ARGS...	one case for each ARGS, which is split into $1, $2...
#	each_direction FUNCTION...	the variants ingress and egress
#	fail MESSAGE
#	expect GOT WANT [WHAT]
#	expect_match GOT GLOB [WHAT]
#	refused STATUS GLOB COMMAND...	COMMAND exits with STATUS, and its output matches *GLOB*
#	wait_until COMMAND...		fails after a minute, or ten on the debug kernel
#	defer COMMAND...		undo something global when the case ends
#
# Topology. IPv6 is off and neighbours are static, so there are no stray packets.
#	add_ns NAME			"ip -n", "tc -n" and "hookctl -n" know it
#	in_ns NAME COMMAND...		unlike "tc -n", this keeps $bpf visible
#	add_peer N...			ethN 10.0.N.1 <-- veth --> eth0 10.0.N.2 in namespace peerN,
#					whose default route is us. A MAC address is 02:00:IP.
#	wait_link DEV...		until DEV, which has just got its carrier, transmits
#
# Hooks. POINT is ingress or egress.
#	mkprog 'NAME [WORD...]'...	load programs and pin them as $bpf/NAME: see tools/mkprog.c
#	$verdicts			an object file of fixed programs: see tools/verdicts.bpf.c
#	runs NAME			how many packets the program has seen
#	add_tcx DEV POINT NAME...	append tcx programs
#	del_tcx DEV POINT		detach the last one
#	add_tc DEV POINT PREF NAME	a direct-action cls_bpf filter, and clsact if need be
#	add_filters DEV POINT SPEC...	any filters, as in 'pref 1 matchall action drop'
#	add_nft DEV POINT CHAIN [RULES [PRIORITY]]
#					the chain netdev/t/CHAIN, which counts and then runs RULES
#	nft_runs CHAIN			how many packets that chain has seen
#
# Traffic. WORDs are those of tools/traffic.c; the default is one UDP packet to port 9000.
# Each sets $sent, $failed, $errno, $received, $lost and $duplicates.
#	send POINT [WORD...]		through that point of eth0: from peer0 to us, or back
#	send_raw WORD...		with no defaults
#	start_traffic CPU POINT [WORD...]
#					without end, to port 9000 + CPU; returns once packets flow
#	stop_traffic			stops them all, and sums their results
#	settle				wait for generated code; the above do it themselves
#	set_jit 0|1			switch modes for the rest of the case; $jit is the mode
#
# hookctl
#	pipeline DEV POINT JQ		apply JQ to that pipeline in "hookctl -j -s -d show"
#	order DEV POINT			prints "tcx:a tc:1/bpf/b nft:netdev/t/c"
#	entry DEV POINT KIND:NAME JQ	apply JQ to that entry, as in .stats.drop

# shellcheck disable=SC2034 # The tests read these variables.
bpf=/sys/fs/bpf
verdicts=${HOOKCHAIN_OUT:?run this with scripts/vm}/selftests/tools/verdicts.bpf.o
sent=0 failed=0 errno=0 received=0 lost=0 duplicates=0
declare -A case_variants=() traffic_jobs=()
deferred=
patience=1
[ "$HOOKCHAIN_KERNEL" != debug ] || patience=10
no_ipv6=/proc/sys/net/ipv6/conf/default/disable_ipv6

fail()
{
	echo "$*" >&2
	exit 1
}

expect()
{
	[ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: ${3:+$3: }got '$1', expected '$2'"
}

expect_match()
{
	# shellcheck disable=SC2053 # $2 is a glob.
	[[ $1 == $2 ]] || fail "line ${BASH_LINENO[0]}: ${3:+$3: }got '$1', expected '$2'"
}

refused()
{
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	expect_match "$status: $output" "$1: *$2*" "${*:3}"
}

wait_until()
{
	local deadline=$((SECONDS + 60 * patience))

	until "$@"; do
		((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: never true: $*"
		sleep 0.02
	done
}

defer()
{
	deferred="${*@Q}; $deferred"
}

add_ns()
{
	ip netns add "$1"
	in_ns "$1" tee "$no_ipv6" <<<1 >/dev/null
}

in_ns()
{
	nsenter --net="/run/netns/$1" "${@:2}"
}

# Reading the carrier makes the kernel handle the device's pending link event.
wait_link()
{
	local dev carrier

	for dev; do
		read -r carrier <"/sys/class/net/$dev/carrier"
		expect "$carrier" 1 "carrier of $dev"
	done
}

add_peer()
{
	local n mac

	for n; do
		printf -v mac 02:00:0a:00:%02x "$n"
		add_ns "peer$n"
		ip -b - <<-END
		link add eth$n address $mac:01 up type veth peer eth0 address $mac:02 netns peer$n
		address add 10.0.$n.1/24 dev eth$n
		neighbour add 10.0.$n.2 lladdr $mac:02 dev eth$n
		END
		ip -n "peer$n" -b - <<-END
		link set eth0 up
		address add 10.0.$n.2/24 dev eth0
		neighbour add 10.0.$n.1 lladdr $mac:01 dev eth0
		route add default via 10.0.$n.1
		END
		wait_link "eth$n"
	done
}

runs()
{
	local map

	map=$(<"$bpf/$1_runs")
	echo "${map##* }"
}

add_tcx()
{
	local name

	for name in "${@:3}"; do
		bpftool net attach "tcx_$2" pinned "$bpf/$name" dev "$1"
	done
}

del_tcx()
{
	bpftool net detach "tcx_$2" dev "$1"
}

add_filters()
{
	local spec batch="qdisc replace dev $1 clsact"

	for spec in "${@:3}"; do
		batch+=$'\n'"filter add dev $1 $2 $spec"
	done
	tc -b - <<<"$batch"
}

add_tc()
{
	add_filters "$1" "$2" "pref $3 bpf da pinned $bpf/$4"
}

add_nft()
{
	nft -f - <<-END
	table netdev t {
		chain $3 {
			type filter hook $2 device "$1" priority ${5:-0}
			counter
			${4:-}
		}
	}
	END
}

nft_runs()
{
	[[ $(nft list chain netdev t "$1") =~ packets\ ([0-9]+) ]]
	echo "${BASH_REMATCH[1]}"
}

# The sysctl exists only in the initial namespace, and takes writes only at offset 0: so reopen it.
settle()
{
	[ ! "$jit" ] || echo "$jit" >"/proc/self/fd/$jit_fd"
}

set_jit()
{
	jit=$1
	settle
}

send_raw()
{
	local result

	settle
	result=$(traffic "$@")
	read -r _ sent failed errno received lost duplicates <<<"$result"
}

# route_of POINT: sets $route to the words that take traffic through that point of eth0.
route_of()
{
	case $1 in
	ingress) route=(from peer0 dev eth0 src 10.0.0.2 to 10.0.0.1) ;;
	egress) route=(at peer0 dev eth0 src 10.0.0.1 to 10.0.0.2) ;;
	*) fail "unknown point '$1'" ;;
	esac
}

send()
{
	route_of "$1"
	send_raw "${route[@]}" "${@:2}"
}

start_traffic()
{
	local output

	route_of "$2"
	settle
	exec {output}< <(exec traffic "${route[@]}" cpu "$1" port $((9000 + $1)) forever "${@:3}")
	traffic_jobs[$!]=$output
	read -r -u "$output" _
}

stop_traffic()
{
	local pid sums

	sent=0 failed=0 errno=0 received=0 lost=0 duplicates=0
	kill "${!traffic_jobs[@]}"
	for pid in "${!traffic_jobs[@]}"; do
		read -r -u "${traffic_jobs[$pid]}" -a sums
		((sent += sums[1], failed += sums[2], received += sums[4],
		  lost += sums[5], duplicates += sums[6], 1))
		[ "${sums[3]}" = 0 ] || errno=${sums[3]}
	done
	traffic_jobs=()
}

pipeline()
{
	hookctl -j -s -d show dev "$1" "$2" | jq -rc "map(select(.standing | not))[0] | $3"
}

order()
{
	pipeline "$1" "$2" '[.entries[] | .kind + ":" + .name] | join(" ")'
}

entry()
{
	pipeline "$1" "$2" ".entries[] | select(.kind + \":\" + .name == \"$3\") | $4"
}

variants()
{
	printf -v "case_variants[$1]" '%s\n' "${@:2}"
}

each_direction()
{
	local function

	for function; do
		variants "$function" ingress egress
	done
}

# run_case FUNCTION [ARG...]: in the case's own process and namespaces.
run_case()
{
	set -Eeuo pipefail
	shopt -s inherit_errexit
	trap 'echo "line $LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap 'set +e; eval "$deferred"' EXIT
	trap 'fail timed out' TERM
	mount --all --fstab "$TEST_DIR/fstab"
	tmp=$TEST_DIR/tmp
	echo 1 >"$no_ipv6"
	"$@"
	exit 0
}

# list_cases: every case's name, in the file's order.
list_cases()
{
	local function args

	while read -r function; do
		while read -r args; do
			echo "${function#test_}${args:+ $args}"
		done < <(printf %s "${case_variants[$function]:-$'\n'}")
	done < <(sed -n 's/^\(test_[[:alnum:]_]*\)().*/\1/p' "$0")
}

# select_cases [GLOB...]: fills $cases.
select_cases()
{
	local name glob

	while read -r name; do
		for glob in "${@:-*}"; do
			# shellcheck disable=SC2053
			[[ $name == $glob ]] && cases+=("$name") && break
		done
	done < <(list_cases)
	((${#cases[@]})) || fail "no case matches: $*"
}

prepare_cases()
{
	local sysctl=/proc/sys/net/core/hookchain_jit

	export TEST_DIR jit='' jit_fd
	TEST_DIR=$(mktemp -d)
	trap 'rm -rf "$TEST_DIR"' EXIT
	cat >"$TEST_DIR/fstab" <<-END
	case /sys sysfs
	case /sys/fs/bpf bpf
	case /sys/fs/cgroup cgroup2
	case /sys/kernel/tracing tracefs
	case /run/netns tmpfs X-mount.mkdir
	case $TEST_DIR/tmp tmpfs X-mount.mkdir
	END
	case $HOOKCHAIN_KERNEL in
	debug) echo 'case /sys/kernel/debug debugfs' >>"$TEST_DIR/fstab" ;&
	hookchain) jit=$(<$sysctl) && exec {jit_fd}<$sysctl ;;
	esac
}

# report_case NUMBER NAME
report_case()
{
	local line result=ok

	# timeout leads a process group, which holds whatever the case leaves running.
	# shellcheck disable=SC2086 # The name is a function and its arguments.
	timeout "${CASE_TIMEOUT:-$((900 * patience))}" unshare --net --mount "$0" --case test_$2 &>"$TEST_DIR/log" &
	wait $! || result='not ok'
	kill -KILL -- -$! 2>/dev/null
	settle
	while IFS= read -r line || [ "$line" ]; do
		echo "# $line"
	done <"$TEST_DIR/log"
	echo "$result $1 $2"
	[ "$result" = ok ]
}

run_tests()
{
	local cases=() i failures=0

	[ "${1:-}" != --case ] || run_case "${@:2}"
	select_cases "$@"
	prepare_cases
	echo 'KTAP version 1'
	echo "1..${#cases[@]}"
	for i in "${!cases[@]}"; do
		report_case $((i + 1)) "${cases[i]}" || ((++failures))
	done
	echo "# Totals: pass:$((${#cases[@]} - failures)) fail:$failures" \
		"xfail:0 xpass:0 skip:0 error:0"
	((!failures))
}
