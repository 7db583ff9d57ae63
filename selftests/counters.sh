#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each entry's counters are exact: seen, cont, ok, drop, taken and skipped.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# expect_counts POINT TIMES: each line of input is an entry and its counters, which are multiplied.
expect_counts()
{
	local words i

	look "$1"
	while read -r -a words; do
		for i in {1..6}; do
			words[i]=$((words[i] * $2))
		done
		expect "${counts[${words[0]}]}" "${words[*]:1}" "${words[0]}, round $2"
	done
}

# One packet for each verdict of each kind. A digit of the port picks it.
send_all_verdicts()
{
	send "$1" cpu "$2" port 9000,9001,9002,9003,9010,9020,9030,9100,9200,9300,9400,9500
}

declare -A all_verdicts=(
[ingress]='tcx:x	12  9 1 1 1 0
	tc:1/bpf/t	 9  6 1 1 1 1
	tc:2/bpf/idle	 6  6 0 0 0 2
	nft:netdev/t/c	 8  6 0 1 1 0
	bpf:a		 6  3 1 1 1 0
	bpf:idle	 3  3 0 0 0 1'
[egress]='nft:netdev/t/c 12 10 0 1 1 0
	tcx:x		10  7 1 1 1 0
	tc:1/bpf/t	 7  4 1 1 1 1
	tc:2/bpf/idle	 4  4 0 0 0 2
	bpf:a		 6  3 1 1 1 0
	bpf:idle	 3  3 0 0 0 1'
)

test_every_verdict_is_counted_across_swaps_and_modes()
{
	local codes=cont,ok,drop,redirect

	setup sink idle "x redirect sink digit 1 $codes" "t redirect sink digit 10 $codes" \
		"a redirect sink digit 100 $codes"
	add_tcx eth0 "$1" x
	add_filters eth0 "$1" "pref 1 $(da t)" "pref 2 $(da idle)"
	add_nft eth0 "$1" c 'udp dport 9400 drop; udp dport 9500 fwd to sink'
	add_bpf "$1" a idle
	send_all_verdicts "$1" 0
	expect_counts "$1" 1 <<<"${all_verdicts[$1]}"

	add_bpf "$1" 'idle name wedge after tc:1/* owner other'
	send_all_verdicts "$1" 1
	expect_counts "$1" 2 <<<"${all_verdicts[$1]}"

	set_jit $((!jit))
	send_all_verdicts "$1" 0
	change "$1" 'detach name wedge' "replace name a pinned $bpf/a"
	expect_counts "$1" 3 <<<"${all_verdicts[$1]}"
}

test_reclassify_counts_tc_again_and_the_others_once()
{
	setup x t between off
	add_tcx eth0 "$1" x
	add_filters eth0 "$1" "pref 1 $(da t)" "pref 2 $(da off)" 'pref 3 handle 1 fw action ok' \
		'pref 4 matchall action skbedit mark 1 reclassify'
	add_bpf "$1" 'between after tc:1/*'
	place "$1" 'tc:2/* disabled'
	expect_passed "$1" 3 9000 count 3
	expect_counts "$1" 3 <<-END
	tcx:x		1 1 0 0 0 0
	tc:1/bpf/t	2 2 0 0 0 0
	bpf:between	1 1 0 0 0 0
	tc:3/fw		2 1 1 0 0 0
	tc:4/matchall	1 1 0 0 0 1
	END
	expect "$(runs x) $(runs t) $(runs between) $(runs off)" '3 6 3 0'
}
each_direction test_every_verdict_is_counted_across_swaps_and_modes \
	test_reclassify_counts_tc_again_and_the_others_once

test_entry_that_did_not_run_has_seen_nothing()
{
	setup idle
	add_bpf ingress 'idle name before' 'idle name off disabled' 'idle name after'
	send ingress count 3
	look ingress
	expect "${counts[bpf:before]}, ${counts[bpf:after]}" '3 3 0 0 0 0, 3 3 0 0 0 0'
	expect_match "${counts[bpf:off]}" '0 0 0 0 0 *'
}

run_tests "$@"
