#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# docs/troubleshooting.md shows what its commands really print.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

# Times, ids, generations and source ports differ from run to run.
steady()
{
	sed -E 's/^ +([0-9]+|ID) //; s/[0-9:]{8}\.[0-9]+ //; s/generation [0-9]+//; s/:[0-9]+ >/ >/
		s/^ +//; s/ +/ /g'
}

set_up_the_node()
{
	add_peer 0 1
	mkprog 'lb port 80 redirect eth1' 'cni ok' sensor
	add_tcx eth0 ingress lb cni
	add_tc eth0 ingress 10 sensor
	nft -f - <<-END
	table netdev edge {
		chain block { type filter hook ingress device eth0 priority 0; udp dport 53 drop; }
		chain out { type filter hook egress device eth1 priority 0; }
	}
	END
}

run()
{
	echo "# $1"
	if [[ $1 == *trace* ]]; then
		eval "start_tracer trace $1"
		send ingress port 53,80
		wait "${tracers[trace]}"
		cat "$tmp/trace"
	else
		eval "$1" || (($? == 3))
	fi
}

test_page_has_real_output()
{
	local command commands

	set_up_the_node
	sed -n 's/^    //p' "${0%/*}/../docs/troubleshooting.md" >"$tmp/page"
	mapfile -t commands < <(sed -n 's/^# //p' "$tmp/page")
	((${#commands[@]} > 3)) || fail 'the page has lost its commands'
	for command in "${commands[@]}"; do
		run "$command"
	done >"$tmp/real"
	diff <(steady <"$tmp/page") <(steady <"$tmp/real") || fail "$(<"$tmp/real")"
}

run_tests "$@"
