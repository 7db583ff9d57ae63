#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Generated code calls the only action of a matchall filter itself. Each case runs with the
# filter alone, and among enough others to be in a span.
# modes: jit loop
# shellcheck source=selftests/tools/parity.sh
. "$(dirname "$0")/tools/parity.sh"

# surround alone|span: later and other log that they ran, and sink the tc_index after ingress.
surround()
{
	local pref filters=()

	setup 'later log name' 'sink log tc_index' 'other log name'
	[ "$1" = alone ] || for pref in {10..80}; do
		filters+=("pref $pref handle 7 fw action drop")
	done
	add_filters eth0 egress "pref 2 $(da later)" "chain 1 pref 1 $(da other)" "${filters[@]}"
	nft -f - <<-END
	table netdev t {
		chain in { type filter hook ingress device eth0 priority 0; dup to sink; }
	}
	END
	add_filters eth0 ingress "pref 2 $(da later)" "chain 1 pref 1 $(da other)" "${filters[@]}"
}

# The action is replaced in place, so the pipeline and its code stay.
test_each_result_of_the_action_is_the_filters()
{
	local row

	surround "$1"
	tc actions add action continue index 500
	add_filters eth0 ingress 'pref 1 matchall classid 1:5 action gact index 500'
	for row in 'continue:later sink=0 delivered' 'ok:sink=5 delivered' 'drop:TC_INGRESS' \
		'pipe:sink=0 delivered' 'trap:' 'reclassify:TC_RECLASSIFY_LOOP' \
		'jump 1:sink=0 delivered' 'jump 2:sink=5 delivered'; do
		# shellcheck disable=SC2086 # A result may be two words.
		tc actions replace action ${row%:*} index 500
		expect_story ingress "${row#*:}"
	done
	expect_match "$(tc -s filter show dev eth0 ingress pref 1)" '*(rule hit 24)* 24 pkt *'
}
variants test_each_result_of_the_action_is_the_filters alone span

test_goto_leads_to_its_chain()
{
	surround "$1"
	both_tc add 'pref 1 matchall action goto chain 1'
	expect_story ingress 'other sink=0 delivered'
	expect_story egress 'other delivered'
}
variants test_goto_leads_to_its_chain alone span

test_packet_back_from_ifb_does_not_run_the_action()
{
	surround "$1"
	ip link add shaper up type ifb
	add_filters eth0 egress 'pref 1 matchall action mirred egress redirect dev shaper'
	expect_story egress delivered
	expect_match "$(tc -s filter show dev eth0 egress pref 1)" '*(rule hit 2)* 1 pkt *'
}
variants test_packet_back_from_ifb_does_not_run_the_action alone span

run_tests "$@"
