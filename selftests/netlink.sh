#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Malformed and oversized requests, and dumps that a change interrupts.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

raw()
{
	[[ $(genl ctrl get name hookchain) =~ ID:\ (0x[0-9a-f]+) ]]
	rawreq "${BASH_REMATCH[1]}" "$@"
}

# The parts of a request, with the spec's numbers.
at='dev eth0 point 0'
terms='terms { owner me }'
ret_1=0600000001000000
jump_out=0500000009000000$ret_1
filter="filter { ether $ret_1 verdict 2 }"
attach="action 0 name n $terms $filter"
place='action 3 selector { kind 1 }'

# expect_refusals: each line of input is "ERRNO GLOB: WORDS". A good operation is sent first.
expect_refusals()
{
	local line requests='' wanted=() i=0

	while IFS= read -r line; do
		wanted+=("${line%%:*}")
		requests+="op { action 1 name good $at $terms $filter } ${line#*:}"$'\n'
	done
	add_dummies eth0
	raw apply <<<"${requests%$'\n'}" >"$tmp/answers"
	while IFS= read -r line; do
		expect_match "$line" "${wanted[i]/ / *}*" "request $((i + 1))"
		((++i))
	done <"$tmp/answers"
	expect $i ${#wanted[@]} answers
	look ingress
	expect "$generation $(hookctl show)" '0 '
}

test_malformed_request_is_explained_and_changes_nothing()
{
	expect_refusals <<-END
	EINVAL Unknown attribute: raw 0400e703
	EINVAL leftover: raw 40000b80
	EINVAL an action: op { $at $terms }
	EINVAL a point: op { $attach dev eth0 }
	EINVAL an owner: op { $place $at }
	EINVAL an owner: op { $place $at terms { where 1 } }
	EINVAL a selector: op { action 3 $at $terms }
	EINVAL dev or ifindex: op { $attach point 0 }
	EINVAL dev or ifindex: op { $attach $at ifindex 1 }
	EINVAL prog-fd or filter: op { action 0 $at $terms }
	EINVAL prog-fd or filter: op { $attach $at prog-fd 1 }
	EINVAL does not take: op { $place $at $terms name n }
	EINVAL needs a name: op { action 0 $at $terms $filter }
	EINVAL needs a name: op { action 0 name - $at $terms $filter }
	EINVAL needs a name: op { $place $at terms { owner - } }
	EINVAL empty: op { action 3 $at $terms selector { kind 1 glob - } }
	EBADF not open: op { action 0 $at $terms prog-fd 999 }
	EINVAL sched_cls: op { action 0 $at $terms prog-fd 1 }
	ENODEV no device: op { $attach ifindex 999 point 0 }
	ERANGE out of range: op { action 99 $at $terms }
	ERANGE out of range: op { $attach dev eth0 point 99 }
	ERANGE out of range: op { action 3 $at $terms selector { kind 99 } }
	EINVAL one device: op { $attach dev eth* point 0 if-generation 0 }
	EINVAL valid device name: op { $place dev a/b point 0 terms { owner me flags 0x40 } }
	EINVAL anchor: op { $place $at terms { owner me where 3 } }
	EINVAL anchor: op { $place $at terms { owner me where 1 anchor { kind 1 } } }
	EINVAL reserved bit: op { $place $at terms { owner me flags 0x80000000 } }
	EINVAL states: op { $place $at terms { owner me flags 0x100 } }
	EINVAL not attachments: op { action 0 name n $at $filter terms { owner me flags 0x10 } }
	EINVAL exclude each other: op { action 0 name n $at $filter terms { owner me flags 3 } }
	EINVAL no position: op { action 2 name good $at terms { owner me where 2 } }
	EINVAL ok or drop: op { action 0 name n $at $terms filter { ether $ret_1 verdict 3 } }
	EINVAL no program: op { action 0 name n $at $terms filter { verdict 2 } }
	EINVAL instructions: op { action 0 name n $at $terms filter { ether 0600 verdict 2 } }
	EINVAL not a valid: op { action 0 name n $at $terms filter { ether $jump_out verdict 2 } }
	END
}

test_oversized_request_is_explained_and_changes_nothing()
{
	local long program

	printf -v long %08192d 0
	printf -v program "$ret_1%.0s" {1..4097}
	expect_refusals <<-END
	EINVAL policy: op { action 0 name ${long::64} $at $terms $filter }
	EINVAL policy: op { $place $at terms { owner ${long::64} } }
	EINVAL policy: op { $attach dev ${long::128} point 0 }
	EINVAL policy: op { action 3 $at $terms selector { kind 1 glob ${long::528} } }
	EINVAL policy: op { $attach $at origin $long }
	EINVAL 4096: op { action 0 name n $at $terms filter { ether $program verdict 2 } }
	E2BIG at most 131072: op { action 5 $terms } times 65537
	END
}

test_dump_is_flagged_if_a_change_interrupts_it()
{
	local padding dump

	add_dummies eth0
	printf -v padding %7000s ''
	printf "attach dev eth* ingress name %s filter 'ip$padding' drop\n" {1..20} |
		hookctl apply -
	for dump in pipeline-get standing-get; do
		expect "$(raw $dump true)" consistent $dump
		expect "$(raw $dump 'hookctl place dev e* egress tc first')" interrupted $dump
	done
}

run_tests "$@"
