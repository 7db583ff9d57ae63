#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every change is announced with its generation and process, and dumps are consistent.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# announces EVENT COMMAND...: the last event is that, by COMMAND, at the pipeline's generation.
announces()
{
	local pid

	"${@:2}" &
	pid=$!
	wait $pid
	look ingress
	wait_until has_event "eth0 ingress generation $generation $1 *by $2\[$pid]"
}

test_each_interface_announces_its_changes()
{
	local filter=(dev eth0 ingress pref 1 handle 1 bpf) point=(dev eth0 ingress)

	add_dummies eth0
	mkprog one two
	add_filters eth0 ingress
	start_monitor
	announces 'add tcx:one' bpftool net attach tcx_ingress pinned "$bpf/one" dev eth0
	announces 'remove tcx:one' bpftool net detach tcx_ingress dev eth0
	announces '@(add|update) tc:1/bpf/one' tc filter add "${filter[@]}" da pinned "$bpf/one"
	announces 'update tc:1/bpf/two' tc filter replace "${filter[@]}" da pinned "$bpf/two"
	announces 'remove tc:1/bpf/two' tc filter del "${filter[@]}"
	announces '@(add|update) nft:netdev/t/c' nft \
		'table netdev t { chain c { type filter hook ingress device eth0 priority 0; }; }'
	announces 'update nft:netdev/t/d' nft rename chain netdev t c d
	announces 'remove nft:netdev/t/d' nft flush ruleset
	announces 'add bpf:b' hookctl attach "${point[@]}" name b pinned "$bpf/one"
	announces 'update bpf:b' hookctl replace "${point[@]}" name b pinned "$bpf/two"
	announces 'add place tc first' hookctl place "${point[@]}" tc first
	announces 'update place tc last' hookctl place "${point[@]}" tc last
	announces 'remove place tc' hookctl unplace "${point[@]}" tc
	announces 'add module:ports' insmod "$sample_module"
	announces 'remove module:ports' rmmod hookchain_sample
	ip link del eth0
	wait_until has_event 'eth0 ingress * remove bpf:b *by ip\[*'

	# No generation goes by without an event.
	expect "$(cut -d ' ' -f 4 "$tmp/events" | uniq)" "$(seq $((generation + 1)))"
}

test_only_real_changes_in_this_namespace_are_announced()
{
	add_peer 0
	start_monitor
	hookctl -n peer0 attach dev eth0 ingress name abroad filter ip drop
	change ingress 'attach name dry filter ip drop dry-run' >/dev/null
	refused 2 '' hookctl apply - <<-END
	attach dev eth0 ingress name undone filter ip drop
	detach dev eth0 ingress name absent
	END
	change ingress 'attach name real filter ip drop'
	wait_until has_event '*bpf:real*'
	expect "$(wc -l <"$tmp/events")" 1
}

test_monitor_says_that_it_lost_events_and_goes_on()
{
	local padding

	add_dummies eth0
	start_monitor
	kill -STOP "$monitor"
	# An event carries the expression as it was typed, so few of these fill the socket.
	printf -v padding %7000s ''
	printf "attach dev eth0 ingress name %s filter 'ip$padding' drop\n" {1..300} |
		hookctl apply -
	kill -CONT "$monitor"
	wait_until has_event 'lost events*'
	wait_until is_announced_again
}

# Events are lost until the monitor has caught up.
is_announced_again()
{
	place egress 'tc first'
	has_event 'eth0 egress * place tc first *'
}

# The dump takes many messages, and the owner of all the entries changes between them.
test_show_never_mixes_two_states()
{
	local owner owners padding writer shown=0

	add_dummies d{1..20}
	printf -v padding %7000s ''
	for owner in A B; do
		echo "replace dev d* ingress name n filter 'ip$padding' drop owner $owner" \
			>"$tmp/$owner"
	done
	hookctl apply "$tmp/A"
	while :; do
		hookctl apply "$tmp/B"
		hookctl apply "$tmp/A"
	done &
	writer=$!
	while ((shown++ < 10)); do
		hookctl -d show >"$tmp/show"
		owners=$(grep -o 'owner [AB]' "$tmp/show" | head -n 20 | uniq -c)
		expect_match "$owners" '+( )20 owner [AB]'
	done
	kill $writer
}

run_tests "$@"
