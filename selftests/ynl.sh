#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel tree's YNL client drives the family, given only its spec.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

cli()
{
	/usr/bin/python3 "$KERNEL_TREE/tools/net/ynl/cli.py" --no-schema --output-json \
		--spec "${0%/*}/../Documentation/netlink/specs/hookchain.yaml" "$@"
}

test_client_applies_and_dumps()
{
	# ret #1
	local drop_all='{"ether": "0600000001000000", "verdict": "drop"}'

	add_peer 0
	cli --do apply --json '{"op": [{
		"action": "attach", "dev": "eth0", "point": "ingress", "name": "wall",
		"filter": '"$drop_all"', "terms": {"owner": "ynl", "where": "first"}}]}' >/dev/null
	expect_passed ingress 0 9000 count 3
	cli --dump pipeline-get --json '{"with-stats": true}' >"$tmp/dump"
	expect "$(jq -c '.[] | [.dev, .point, (.entry[] | .kind, .name, .terms.owner, .terms.where,
		.stats.drop)]' "$tmp/dump")" '["eth0","ingress","bpf","wall","ynl","first",3]'
}

test_client_is_told_why_a_request_is_refused()
{
	add_dummies eth0
	refused 1 "'msg': 'The operation lacks a selector'" cli --do apply --json '{"op": [{
		"action": "place", "dev": "eth0", "point": "ingress", "terms": {"owner": "ynl"}}]}'
}

listens_or_has_ended()
{
	listening || [ -s "$tmp/events" ]
}

# The client listens for a fixed time, so a change can come too late for it.
hears_a_change()
{
	: >"$tmp/events"
	cli --subscribe monitor --sleep 1 >"$tmp/events" &
	wait_until listens_or_has_ended
	place ingress 'tc first'
	wait $! || fail 'the client failed'
	[ "$(<"$tmp/events")" != '[]' ]
}

test_client_hears_of_a_change()
{
	add_dummies eth0
	wait_until hears_a_change
	look ingress
	expect "$(jq -c '.[] | [.name, (.msg | .dev, .generation, .comm,
		.change[].placement.selector.kind)]' "$tmp/events")" \
		"[\"change-ntf\",\"eth0\",$generation,\"hookctl\",\"tc\"]"
}

run_tests "$@"
