#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl's commands, and what they print.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

test_help_is_there_at_every_level()
{
	local command

	expect_match "$(hookctl -V)" 'hookctl [0-9]*.[0-9]*'
	expect_match "$(hookctl help)" 'Usage: hookctl *show*monitor*POSITION := *'
	for command in show attach replace detach place unplace flush apply unhook monitor trace \
		check metrics confirm save restore names; do
		expect_match "$(hookctl "$command" help)" "Usage: hookctl $command*"
	done
	expect_match "$(hookctl help place)" 'Usage: hookctl place *SELECTOR := *'
	expect_match "$(hookctl attach dev lo ingress help)" 'Usage: hookctl attach *PROGRAM  := *'
}

test_every_form_of_program_attaches()
{
	local id

	add_peer 0
	mkprog 'by_pin' 'by_id'
	id=$(bpftool prog show pinned "$bpf/by_id")
	id=${id%%:*}
	hookctl -b - <<-END
	attach dev eth0 ingress obj $agent_object
	attach dev eth0 ingress obj $assorted sec tcx/ingress
	attach dev eth0 ingress pinned $bpf/by_pin
	attach dev eth0 ingress id $id
	attach dev eth0 ingress obj $verdicts prog drop
	attach dev eth0 ingress filter "udp port 53" drop
	END
	send ingress port 53 count 2
	send ingress count 3
	expect "$received $(runs by_pin) $(runs by_id)" '0 3 3'
	expect "$(pipeline eth0 ingress '[.entries[] | "\(.name) \(.stats.drop)"] | join(",")')" \
		'filter 2,count_packets 0,count_in 0,by_pin 0,by_id 0,drop 3'
	expect "$(pipeline eth0 ingress '.entries | [.[0].program, .[4].prog_id]')" \
		"[\"filter 'udp port 53' drop\",$id]"
}

test_text_is_aligned_and_shows_terms()
{
	add_peer 0
	hookctl apply - <<-END
	attach dev eth0 ingress name dns filter 'port 53' drop owner me
	attach dev eth0 ingress name a-longer-name filter ip ok optional after nft:x/* on-ok skip tc,nft
	place dev eth0 ingress tc:1/* first observer
	place dev eth0 egress tcx required
	attach dev lxc* egress name later filter arp drop disabled
	END
	send ingress port 53 count 12
	send ingress count 3
	# Ids and generations depend on what ran before.
	hookctl -s show | sed -E 's/generation [0-9]+/generation N/; s/^ +(ID|[0-9]+|-) /  /' >"$tmp/got"
	diff -u - "$tmp/got" <<-END
	eth0 ingress generation N
	  KIND NAME          SEEN  CONT    OK  DROP TAKEN SKIPPED
	  bpf  dns             15     3     0    12     0       0  mandatory
	  bpf  a-longer-name    3     0     3     0     0       0  after nft:x/* optional on-ok skip tc,nft
	  place tc:1/* first observer unmatched
	eth0 egress generation N closed (drops every packet)
	  place tcx required unmatched
	lxc* egress standing
	  KIND NAME
	  bpf  later  mandatory disabled standing
	END
	expect_match "$(hookctl -d show dev eth0 ingress)" \
		"* mode *dns  *owner me*filter 'port 53' drop*"
}

test_json_has_the_documented_keys()
{
	add_dummies d0
	hookctl apply - <<-END
	attach dev d0 egress name a obj $verdicts prog ok before tc:1/* protected on-ok skip none
	place dev d0 egress tcx last disabled on-ok skip all owner fw
	place dev wan0 ingress tc observer standing
	END
	expect "$(json 'map(keys_unsorted | join(" "))[]' show)" \
		'"dev ifindex point generation mode entries placements"
"dev point standing entries attachments placements"'
	expect "$(json '.[0].entries[0] | del(.id)' show)" \
		'{"kind":"bpf","name":"a","flags":["protected"],"owner":"admin","position":"before tc:1/*","on_ok_skip":[]}'
	expect "$(json '.[0].placements[0]' -p show)" \
		'{"selector":"tcx","flags":["disabled","unmatched"],"owner":"fw","position":"last","on_ok_skip":["tcx","tc","nft","bpf","module"]}'
	expect "$(json '.[0].entries[0] | [.prog_id > 0, .program, .stats]' -s -d show)" \
		"[true,\"obj $verdicts prog ok\",{\"seen\":0,\"cont\":0,\"ok\":0,\"drop\":0,\"taken\":0,\"skipped\":0}]"
	expect_match "$(hookctl -j -p show)" $'[[]\n  {\n    "dev": "d0",*'
}

test_show_selects_by_device_and_point()
{
	add_dummies d0 d1
	ip link property add dev d0 altname an-alternative-name-for-d0
	hookctl apply - <<-END
	place dev an-alternative-name-for-d0 egress tc first
	place dev absent ingress tc first standing
	place dev lxc* ingress tc first
	END
	hookctl -j -b - >"$tmp/out" <<-END
	show
	show dev an-alternative-name-for-d0
	show dev d0 ingress
	show dev d1
	show dev absent
	show dev absent egress
	show dev lxc*
	END
	expect "$(jq -r 'map(.dev + " " + .point) | join(",")' "$tmp/out")" \
		"$(printf '%s\n' 'd0 egress,absent ingress,lxc* ingress' 'd0 egress' 'd0 ingress' '' \
			'absent ingress' '' 'lxc* ingress')"
}

test_each_change_has_its_undo()
{
	add_dummies d0
	hookctl -b - <<-END
	replace dev d0 ingress name a filter ip drop
	replace dev d0 ingress name a filter arp ok
	attach dev d0 egress name b filter ip drop owner other
	place dev d0 ingress tc:1/* first
	attach dev wan0 ingress name c filter ip drop standing
	place dev lxc* ingress nft last
	END
	expect "$(pipeline d0 ingress '.entries[].program')" 'filter arp ok'
	hookctl -b - <<-END
	detach dev d0 ingress name a
	flush owner other
	unplace dev d0 ingress tc:1/*
	detach dev wan0 ingress name c standing
	unplace dev lxc* ingress nft
	END
	expect "$(hookctl -j show)" '[]'
}

test_dry_run_prints_the_result_and_changes_nothing()
{
	local before

	add_dummies d0
	hookctl attach dev d0 ingress name a filter ip drop
	before=$(state)
	expect "$(json 'map([.dev, [.entries[].name], [.changes[] | .event, .entry.name]])' \
		attach dev d0 ingress name b filter ip drop before bpf:a dry-run)" \
		'[["d0",["b","a"],["add","b"]]]'
	expect_match "$(hookctl flush owner admin dry-run)" 'd0 ingress*would remove bpf:a*'
	expect_match "$(hookctl place dev 'lxc*' egress tc first dry-run)" \
		'lxc\* egress standing*would add place tc first*'
	expect "$(state)" "$before"
}

test_if_generation_guards_a_change()
{
	local generation

	add_dummies d0
	generation=$(pipeline d0 ingress .generation)
	hookctl place dev d0 ingress tc first if-generation "$generation"
	refused 2 generation hookctl unplace dev d0 ingress tc if-generation "$generation"
	refused 2 generation hookctl apply - if-generation "$generation" <<<'unplace dev d0 ingress tc'
	expect "$(pipeline d0 ingress '.placements | length')" 1
}

test_netns_option_keeps_pins_visible()
{
	add_peer 0
	mkprog 'guard drop'
	hookctl -n peer0 attach dev eth0 ingress pinned "$bpf/guard"
	send egress
	expect "$received $(runs guard) $(hookctl -j show)" '0 1 []'
}

test_hostile_names_stay_harmless()
{
	add_dummies d0
	hookctl attach dev d0 ingress name $'a"\\\n\e[2J\xff\xc2\x9b\xe2\x80\xae\xc3\xa9' filter ip drop \
		owner $'\r\xed\xa0\x80'
	expect_match "$(hookctl -d show)" \
		'*a"\\\\x0a\\x1b\[2J\\xff\\xc2\\x9b\\xe2\\x80\\xae'$'\xc3\xa9''  *owner \\x0d\\xed\\xa0\\x80 *'
	hookctl -j show >"$tmp/json"
	iconv -f UTF-8 -t UTF-16 "$tmp/json" >/dev/null
	expect "$(jq -ac '.[0].entries[0].name' "$tmp/json")" '"a\"\\\n\u001b[2J\ufffd\u009b\u202e\u00e9"'
	refused 2 'name \\x1b\[2J: ' hookctl detach dev d0 ingress name $'\e[2J'
}

test_a_long_pipeline_is_shown_as_one()
{
	add_dummies d0
	printf 'attach dev d0 ingress name entry-%s filter ip drop\n' {1..600} | hookctl apply -
	expect "$(json 'map([.entries[].name] == [range(1; 601) | "entry-\(.)"])' -s -d show)" '[true]'
}

test_monitor_prints_a_line_for_each_event()
{
	local pid

	add_dummies d0
	hookctl "$1" monitor >"$tmp/events" &
	wait_until listening
	hookctl attach dev d0 ingress name a filter ip drop &
	pid=$!
	wait "$pid"
	hookctl place dev 'lxc*' egress tc first
	wait_until grep -q lxc "$tmp/events"
	if [ "$1" = -j ]; then
		expect "$(jq -sc 'map(select(.entry))[0] | [.event, .dev, .point, .pid, .comm, .entry.name]' \
			"$tmp/events")" "[\"add\",\"d0\",\"ingress\",$pid,\"hookctl\",\"a\"]"
	else
		expect_match "$(<"$tmp/events")" \
			"d0 ingress generation * add bpf:a mandatory by hookctl\[$pid]*lxc\* egress standing add place tc first*"
	fi
}
variants test_monitor_prints_a_line_for_each_event -j -s

test_monitor_reports_a_loss_where_it_was_and_goes_on()
{
	local monitor

	hookctl -j monitor >"$tmp/events" &
	monitor=$!
	wait_until listening
	kill -STOP "$monitor"
	# The events carry the long expression, so that few of them fill the queue.
	seq -f "attach dev lo ingress name %g filter '$(printf %7000s ip)' drop" 400 | hookctl apply -
	kill -CONT "$monitor"
	wait_until grep -q lost "$tmp/events"
	hookctl detach dev lo ingress name 1
	wait_until grep -q remove "$tmp/events"
	expect "$(cut -d '"' -f 4 "$tmp/events" | grep -vx update | uniq | xargs)" 'add lost remove'
}

run_tests "$@"
