#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl save and restore.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

# saved [ARG...]: what save prints, without comments.
saved()
{
	hookctl save "$@" 2>/dev/null | grep -v '^#'
}

# Every later release must read this file, which is not to be changed.
test_a_file_of_format_1_is_restored_and_saved_again()
{
	local file=${0%/*}/cli/format1.conf

	add_dummies d0
	cp "$verdicts" /run/netns/verdicts.o
	hookctl restore "$file"
	expect "$(saved owner 'night shift')" "$(grep -v '^#' "$file")"
	expect "$(json '[.[] | [.dev, .point, (.entries + .attachments + .placements | length)]]' show)" \
		'[["d0","early",1],["d0","ingress",4],["d0","egress",2],["d0","xmit",1],["lxc*","ingress",1],["wan0","egress",1]]'
}

# Bound and standing lines interleave, and placements hide the entries' own terms and ages.
test_a_restored_policy_has_the_same_order_and_terms()
{
	local before

	add_dummies d0 d1
	hookctl apply - <<-END
	place dev d1 ingress bpf:a after bpf:e observer owner agent
	attach dev d1 ingress name a filter ip ok optional
	attach dev d* ingress name b filter ip ok optional
	attach dev d0 ingress name c filter ip ok optional
	attach dev ?0 ingress name d filter ip ok optional
	attach dev d* ingress name e filter ip ok optional
	attach dev d0 ingress name f filter ip ok optional
	place dev d0 ingress bpf:[cf] last
	place dev d* ingress bpf:f first disabled
	place dev d0 ingress bpf:f* before bpf:d
	END
	before=$(shape)
	hookctl save >"$tmp/file" 2>/dev/null
	hookctl -b - <<-END
	flush owner admin
	restore $tmp/file
	END
	expect "$(shape)" "$before"
	hookctl -b - <<-END
	flush owner agent
	unplace dev d0 ingress bpf:[cf]
	unplace dev d* ingress bpf:f
	unplace dev d0 ingress bpf:f*
	END
	expect "$(json 'map([.entries[] | .name + .position + (.flags - ["standing"] | add)] | join(" "))[:2]' show)" \
		'["boptional coptional doptional eoptional foptional","aoptional boptional eoptional"]'
}

test_restoring_again_changes_nothing()
{
	local before

	add_dummies d0
	cat >"$tmp/file" <<-END
	attach dev d* ingress name a filter ip ok bypass tc
	replace dev d0 ingress name b filter arp drop
	place dev d0 ingress tc last
	attach dev ?0 ingress filter udp drop
	place dev d0 ingress tc first
	END
	hookctl -b - <<-END
	restore $tmp/file
	attach dev d0 ingress name z filter tcp drop owner agent
	END
	before=$(state)
	expect_match "$before" '*"selector":"tc",*"position":"first"*'
	hookctl restore "$tmp/file"
	expect "$(state)" "$before"
}

test_an_edited_file_replaces_the_admins_lines_and_no_others()
{
	add_peer 0
	mkprog agent
	add_tcx eth0 ingress agent
	hookctl -b - <<-END
	attach dev eth0 ingress name kept filter 'udp port 1' drop
	attach dev eth0 ingress name theirs filter arp ok owner agent
	attach dev eth0 ingress name gone filter udp drop
	attach dev eth0 ingress name plain filter ip6 ok last disabled
	place dev eth0 ingress tcx last owner agent
	place dev eth* egress tc required
	END
	send ingress port 1
	hookctl restore - <<-END
	attach dev eth0 ingress name kept filter 'udp port 2' drop
	attach dev eth0 ingress name new filter 'udp port 3' drop
	attach dev eth0 ingress name plain filter ip6 ok
	END
	expect "$(json 'map([.entries[] | [.name, .position, .stats.drop] | join(":")])' -s show)" \
		'[["kept::1","theirs::0","new::0","plain::0","agent:last:0"]]'
	send ingress port 1
	expect "$received" 1

	refused 2 'stdin:1: attach *theirs already exists' hookctl restore - \
		<<<'replace dev eth0 ingress name theirs filter ip ok'
	refused 2 'stdin:2: place *another owner has a placement' hookctl restore - \
		<<<$'format 1\nplace dev eth0 ingress tcx first'
	hookctl restore - <<<'format 1'
	expect "$(order eth0 ingress)" 'bpf:theirs tcx:agent'
}

test_a_device_that_comes_later_has_its_lines_before_its_first_packet()
{
	local line='attach dev eth0 ingress name guard filter udp drop'

	hookctl restore - skip-missing <<<"$line"
	expect "$(hookctl -j show)" '[]'
	expect_match "$(hookctl restore - <<<"$line" 2>&1)" '*stdin:1: *no such device yet*standing'
	add_peer 0
	send ingress
	expect "$received" 0
}

# As at boot, where the device that has a name now need not be the one that keeps it.
test_standing_binds_every_line_to_its_name()
{
	add_dummies d0 d1
	hookctl restore - standing <<-'END'
	attach dev d0 ingress name a filter ip drop
	attach dev 'x\y' ingress name b filter ip drop
	END
	ip link set d0 name 'x\y'
	ip link set d1 name d0
	expect "$(json 'map(select(.ifindex) | [.dev, .entries[].name])' show)" '[["x\\y","b"],["d0","a"]]'
}

test_a_directory_is_one_transaction()
{
	local before

	add_dummies d0
	mkdir "$tmp/etc"
	cp "$verdicts" "$tmp/etc/v.o"
	echo 'attach dev d0 ingress name b obj v.o prog ok' >"$tmp/etc/20.conf"
	printf '\xef\xbb\xbfformat 1\r\n\r\nattach dev d0 ingress name a obj v.o prog ok\r\n' >"$tmp/etc/10.conf"
	echo nonsense | tee "$tmp/etc/"{10.conf.dpkg-old,.hidden.conf} >/dev/null
	hookctl restore "$tmp/etc"
	hookctl save >"$tmp/etc/saved.conf" 2>/dev/null
	hookctl restore "$tmp/etc"
	expect "$(pipeline d0 ingress '.entries | map(.name) + [.[1].program]')" \
		"[\"a\",\"b\",\"obj $tmp/etc/v.o prog ok\"]"

	before=$(state)
	rm "$tmp/etc/10.conf"
	echo $'\nplace dev d0 ingress nft observer' >"$tmp/etc/30.conf"
	refused 2 'etc/30.conf:2: place dev d0 ingress nft: ' hookctl restore "$tmp/etc"
	refused 1 'stdin:1: *20.conf:1 has attached that name' hookctl restore "$tmp/etc/20.conf" - \
		<<<'attach dev d0 ingress name b filter ip ok'
	expect "$(state)" "$before"
	rm "$tmp/etc/"*.conf
	hookctl restore "$tmp/etc"
	expect "$(hookctl -j show)" '[]'
}

test_a_bad_file_changes_nothing()
{
	local before

	hookctl attach dev lo ingress filter ip ok
	before=$(state)
	refused 1 'stdin:1: restore: the file has format 2' hookctl restore - <<<'format 2'
	refused 1 "'/dev/null' has no lines" hookctl restore /dev/null
	refused 1 "cannot open 'dryrun'" hookctl restore - dryrun <<<'format 1'
	refused 1 'stdin:1: detach *leave the line out' hookctl restore - <<<'detach dev lo ingress name filter'
	refused 1 "stdin:1: *x01 to" hookctl restore - <<<"flush owner \$'a\\x00'"
	expect_match "$(hookctl restore - dry-run <<<'format 1')" '*would remove bpf:filter*'
	expect "$(state)" "$before"
}

test_any_name_is_saved_as_text()
{
	local name=$'a\nflush owner agent #\r\e[2J\'"\\ $x \xff\xc2\xa0é' dev=$'\e\'#$\xff' before

	ip link add "$dev" type dummy
	cp "$verdicts" "$tmp/$name"
	cd "$tmp"
	hookctl attach dev "$dev" ingress name "$name" obj "$name" prog ok after "tcx:$name" owner "$name"
	hookctl attach dev "$dev" ingress name help filter $'ip\r\nor arp' ok
	cd /
	before=$(shape)
	hookctl save owner "$name" >"$tmp/file" 2>/dev/null
	expect "$(LC_ALL=C tr -d '\n -~' <"$tmp/file" | sed s/é//g)" '' 'invisible bytes'
	hookctl flush owner "$name"
	hookctl restore "$tmp/file"
	expect "$(shape)" "$before"
}

test_what_cannot_be_saved_is_reported()
{
	local status=0 text

	add_dummies d0
	mkprog pin
	cp "$verdicts" "$tmp/gone.o"
	hookctl apply - <<-END
	attach dev d0 ingress name pinned pinned $bpf/pin
	attach dev d0 ingress name gone obj $tmp/gone.o prog ok
	attach dev d0 egress name named filter 'host localhost' ok
	attach dev d0 egress name numeric filter 'host 10.0.0.1 or host fe80::a' ok
	place dev d0 ingress tc first owner agent
	END
	hookctl attach dev d0 ingress name numbered id "$(entry d0 ingress bpf:pinned .prog_id)"
	rm "$tmp/gone.o"
	hookctl save >"$tmp/file" 2>"$tmp/errors" || status=$?
	expect "$status" 3
	for text in "$(<"$tmp/errors")" "$(grep '^#' "$tmp/file")"; do
		expect_match "$text" "*$bpf/pin will not outlast a reboot*"
		expect_match "$text" '*not saved: attach dev d0 ingress name gone: *No such file*'
		expect_match "$text" '*not saved: attach dev d0 ingress name numbered: *by id*'
		expect_match "$text" '*left out the lines of owner agent*'
		expect "$(grep -o 'filter .* seems' <<<"$text")" "filter 'host localhost' seems"
	done
	hookctl restore "$tmp/file"
	expect "$(order d0 ingress)" bpf:pinned
}

# The host's lines and the container's have the same owner, and neither may become the other's.
test_a_container_and_its_host_keep_their_own_lines()
{
	local line='attach dev lo ingress name a filter ip drop' inside outside

	exec 3< <(exec unshare --map-root-user --net sh -c 'echo; exec sleep infinity')
	inside=(nsenter --target $! --user --net hookctl) outside=(nsenter --target $! --net hookctl)
	read -r -u 3
	"${outside[@]}" place dev lo egress tc first
	"${inside[@]}" restore - <<<"$line"
	expect "$("${inside[@]}" save | tail -n +4)" "$line"
	"${outside[@]}" restore - <<<"$line"
	refused 2 'more privileged' "${inside[@]}" detach dev lo ingress name a
	refused 2 "container's namespace" "${outside[@]}" flush owner admin confirm 60
}

run_tests "$@"
