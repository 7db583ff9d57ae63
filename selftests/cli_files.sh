#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How hookctl reads the files of apply and -b.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

policy="# A comment, with a ' in it
attach dev d0 ingress name a filter 'udp port 53' drop

place dev d0 ingress tc:1/* first
"

# result: the entries and placements that the file on standard input would make.
result()
{
	hookctl -d apply - dry-run | grep would
}

test_editors_habits_do_not_change_the_result()
{
	local want text

	add_dummies d0
	want=$(result <<<"$policy")
	expect_match "$want" "*add bpf:a*filter 'udp port 53' drop*"
	expect_match "$want" '*add place tc:1/\* first*'
	for text in "${policy//$'\n'/$'\r\n'}" "${policy//$'\n'/$'\r'}" $'\xef\xbb\xbf'"$policy" \
		"${policy%$'\n'}" "${policy// dev /$'\t dev\t'}" "${policy//$'\n'/$' # note\n  '}" \
		"${policy// ingress/$' \\\r\n ingress'}"; do
		expect "$(printf %s "$text" | result)" "$want" "${text@Q}"
	done
}

test_quoting_is_the_shells()
{
	local word words want=()

	add_dummies d0
	# shellcheck disable=SC2016
	words=("'a b'" '"c \" \\ \$ \d"' 'e\ f' "g'h'\"i\"" 'j#k' "'#l'" "'m'\\''n'" $'\'o\np\'')
	for word in "${words[@]}"; do
		echo "attach dev d0 ingress name $word filter ip drop"
		eval "want+=($word)"
	done >"$tmp/file"
	hookctl apply "$tmp/file"
	expect "$(pipeline d0 ingress '.entries[].name')" "$(printf '%s\n' "${want[@]}")"
}

test_program_as_typed_reads_back()
{
	local program

	add_dummies d0
	cp "$verdicts" "$tmp/it's a #1.o"
	hookctl attach dev d0 ingress obj "$tmp/it's a #1.o" prog ok
	program=$(pipeline d0 ingress '.entries[0].program')
	hookctl apply - <<<"attach dev d0 egress $program"
	expect "$(pipeline d0 egress '.entries[0].program')" "$program"
}

test_unreadable_files_are_explained()
{
	printf %s "$policy" | iconv -t UTF-16 >"$tmp/utf16"
	refused 1 UTF-16 hookctl apply "$tmp/utf16"
	refused 1 '/dev/zero:1: *NUL byte' hookctl -b /dev/zero
	refused 1 "cannot open 'absent': No such file" hookctl apply absent
	refused 1 'Is a directory' hookctl apply "$tmp"
	refused 1 "stdin:2: *quote ' is never closed" hookctl apply - <<<$'\nflush owner \'a\n\n'
	refused 1 'line is longer than 65536 bytes' hookctl apply - < <(printf %070000d 0)
	refused 1 'not ?flush\\xc2\\xa0owner' hookctl apply - <<<$'flush\xc2\xa0owner a'
	refused 1 'more than 64 words' hookctl apply - < <(echo {1..65})
}

test_apply_names_the_line_and_changes_nothing()
{
	local missing="${policy}place dev d9 egress nft last"$'\nflush owner nobody'

	add_dummies d0
	refused 1 "stdin:5: place: unknown keyword 'lats'" hookctl apply - <<<"${missing/last/lats}"
	refused 1 "stdin:5: *not 'show'" hookctl apply - <<<"${policy}show"
	refused 1 "stdin:5: *'dry-run' is for the whole file" hookctl apply - <<<"${missing/last/dry-run}"
	refused 1 'stdin:2: attach dev d0 ingress name a: bad filter' hookctl apply - <<<"${policy/udp/upd}"
	refused 2 'stdin:5: place dev d9 egress nft: ' hookctl apply - <<<"$missing"
	refused 2 'stdin:5: place dev d9 egress nft: ' hookctl apply - dry-run <<<"$missing"
	hookctl apply /dev/null
	expect "$(hookctl -j show)" '[]'
	hookctl apply - skip-missing <<<"$missing"
	expect "$(order d0 ingress)" bpf:a
}

test_batch_stops_at_the_first_failure()
{
	add_dummies d0
	refused 2 'stdin:2: attach dev d9 ingress name b: ' hookctl -b - <<-END
	attach dev d0 ingress name a filter ip drop
	attach dev d9 ingress name b filter ip drop
	attach dev d0 ingress name c filter ip drop
	END
	expect "$(order d0 ingress)" bpf:a
}

test_programs_of_one_object_share_its_maps()
{
	add_peer 0
	hookctl apply - <<-END
	attach dev eth0 ingress obj $assorted prog count_in
	attach dev eth0 egress obj $assorted prog drop_if_counted
	END
	send egress
	expect "$received" 1
	send ingress
	send egress
	expect "$received" 0
}

# The request is also far larger than a socket's default send buffer.
test_a_large_file_loads_each_program_once()
{
	add_dummies d0
	mkprog pin
	{
		seq -f "attach dev d0 egress name %g obj $verdicts prog ok" 50
		seq -f "place dev absent%g ingress tc first" 10000
		seq -f "attach dev d0 ingress name %g pinned $bpf/pin" 50
	} >"$tmp/file"
	(ulimit -n 20 && hookctl apply "$tmp/file" skip-missing)
	expect "$(json 'map([.entries[].prog_id] | [length, (unique | length)])' -d show)" \
		'[[50,1],[50,1]]'
}

run_tests "$@"
