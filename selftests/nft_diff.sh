#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compiled nft chains do exactly what the interpreter does, for random rulesets and packets:
# see nftdiff/main.c. FIRST_SEED and SEEDS choose the rulesets. Each meets 1,024 packets.
# modes: jit loop
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# compare SEEDS [traced]: sets $totals.
compare()
{
	modprobe nf_tables
	defer nsenter -t 1 -n sysctl -qw net.netfilter.nf_tables_compile=2
	ip -b - <<-END
	link add source index 10 up type dummy
	link add dut index 11 address 00:00:00:00:00:02 up type dummy
	link add sink index 12 address 00:00:00:00:00:04 up type dummy
	END
	nftdiff "$HOOKCHAIN_OUT/selftests/nftdiff/wire.bpf.o" "${FIRST_SEED:-1}" "$@" |
		tee "$tmp/totals"
	totals=$(<"$tmp/totals")
}

# Engines that never met a rule would agree too.
expect_rules_were_reached()
{
	local pattern='([0-9]+) of ([0-9]+) counters counted, [1-9].* [1-9][0-9]* dropped, [1-9]'

	[[ $totals =~ $pattern ]] || fail 'not every verdict was given'
	((5 * BASH_REMATCH[1] > BASH_REMATCH[2])) || fail 'few rules were matched'
	[[ $totals != *'no rule had'* ]] || fail 'not every expression was used'
}

test_engines_agree()
{
	compare "${SEEDS:-100}"
	((${SEEDS:-100} < 100)) || expect_rules_were_reached
}

test_traces_agree()
{
	compare "${SEEDS:-4}" traced
	[[ $totals != *' 0 traces'* ]] || fail 'nothing was traced'
}

run_tests "$@"
