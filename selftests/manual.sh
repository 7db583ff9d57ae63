#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's commands, read from its pages, print what it shows and do what it says.
#
# A transcript is indented text: commands after "# ", each followed by its output, in which a
# comment starts with a capital. Each "###" heading of docs/recipes.md needs a function here that
# sets its scene and sends its packets.
# shellcheck source=selftests/inspect/lib.sh
. "$(dirname "$0")/inspect/lib.sh"

top=$(realpath "${0%/*}/..")
commands=() outputs=() next=0

# open_page FILE [HEADING]: read its transcript, or that of one section.
open_page()
{
	local line heading='' in_transcript=''

	while IFS= read -r line; do
		[[ $line != '#'* ]] || heading=${line#* }
		[ "$heading" = "${2:-$heading}" ] || continue
		if [[ $line == '    # '[[:lower:]]* ]]; then
			commands+=("${line#*# }") outputs+=('') in_transcript=1
		elif [[ $in_transcript && $line == '    '* ]]; then
			outputs[-1]+=${line:4}$'\n'
		else
			in_transcript=
		fi
	done <"$top/$1"
	((${#commands[@]})) || fail "no commands in: $*"
	cd "$tmp"
}

# steady TEXT: without the times, ids, generations and source ports, which differ from run to run.
steady()
{
	sed -E 's/^ +([0-9]+|ID) //; s/[0-9:]{8}\.[0-9]+ //; s/generation [0-9]+//; s/:[0-9]+ >/ >/
		s/process [0-9]+//; s/^ +//; s/ +/ /g' <<<"$1"
}

# expect_shown OUTPUT: it is that of the next command.
expect_shown()
{
	local shown=${outputs[next]%$'\n'}

	[[ $1 = "$shown" || $(steady "$1") = "$(steady "$shown")" ]] ||
		fail "'${commands[next]}' printed:"$'\n'"$1"$'\n'"but the page has:"$'\n'"$shown"
	((++next))
}

# follow [GLOB]: run the commands, up to but not including one that matches. "cat" of a file that
# is not there is how a page gives one. A command may fail only if the page shows its message.
follow()
{
	local command output

	# shellcheck disable=SC2053 # $1 is a glob.
	while command=${commands[next]:-} && [[ $command && $command != ${1:-} ]]; do
		[[ $command != 'cat '* || -e ${command#* } ]] ||
			printf %s "${outputs[next]}" >"${command#* }"
		output=$(eval "$command" 2>&1) || [ "${outputs[next]}" ] ||
			fail "'$command' failed: $output"
		expect_shown "$output"
	done
	[[ $command || ! ${1:-} ]] || fail "no command matches '$1'"
}

# add_edge CHAIN:DEV:POINT:RULES...: the table netdev/edge.
add_edge()
{
	local spec chain dev point rules chains=''

	for spec; do
		IFS=: read -r chain dev point rules <<<"$spec"
		chains+="chain $chain { type filter hook $point device $dev priority 0; $rules; }; "
	done
	nft "table netdev edge { $chains}"
}

test_readme_shows_the_end_of_the_demo()
{
	local demo

	demo=$("$top/samples/demo/run")
	expect "$(pipeline eth0 egress '[.entries[] | [.kind, .stats.seen, .stats.drop]]')" \
		'[["nft",163,10],["tcx",153,3],["bpf",150,20],["tc",130,30]]'

	open_page README.md
	expect_match "$demo" "*# ${commands[next++]}"$'\n*'
	expect_shown "${demo##*"# ${commands[next]}"$'\n'}"
	expect "$next" "${#commands[@]}" 'commands compared'
}

test_troubleshooting_has_real_output()
{
	add_peer 0 1
	mkprog 'lb port 80 redirect eth1' 'cni ok' sensor
	add_tcx eth0 ingress lb cni
	add_tc eth0 ingress 10 sensor
	add_edge 'block:eth0:ingress:udp dport 53 drop' out:eth1:egress:accept

	open_page docs/troubleshooting.md
	eval "start_tracer trace ${commands[next]}"
	send ingress port 53,80
	wait "${tracers[trace]}"
	expect_shown "$(<"$tmp/trace")"
	follow
}

recipe_allow_only_some_traffic()
{
	add_peer 0
	follow '* show *'
	expect_passed ingress '3 0 0' 53,22,9000 count 3
	# Only the host's answer to a SYN can say this.
	refused 1 'Connection refused' in_ns peer0 bash -c ': </dev/tcp/10.0.0.1/22'
	follow
	hookctl apply uplink.hookctl
	expect_passed ingress '1 0' 53,9000
}

recipe_change_a_remote_host_without_locking_yourself_out()
{
	add_peer 0
	expect_passed ingress 1 9000 via packet src 10.0.9.9
	follow
	expect_passed ingress 0 9000 via packet src 10.0.9.9
	expect_passed ingress 1 9000
}

recipe_keep_the_policy_across_reboots()
{
	add_peer 0
	change ingress "attach name no_snmp filter 'udp dst port 161' drop" \
		'place nft:netdev/edge/* mandatory'
	mount -t tmpfs case /etc
	mkdir /etc/hookchain
	follow '* restore *'
	hookctl flush owner admin
	change ingress "attach name sidecar filter 'port 80' drop owner mesh"
	expect_passed ingress '1 0 1' 161,80,9000
	follow
	expect_passed ingress '0 0 1' 161,80,9000
}

recipe_filter_raw_sockets_too()
{
	add_peer 0
	add_edge 'out:eth0:egress:udp dport 67 drop'
	expect_passed egress '1 1' 67,9000 via xdp
	follow
	expect_passed egress '0 1' 67,9000 via xdp
}

recipe_run_the_firewall_before_the_cni()
{
	add_peer 0 1
	mkprog 'cni redirect eth1'
	add_tcx eth0 ingress cni
	add_edge 'block:eth0:ingress:udp dport 23 drop'
	expect_passed ingress '1 1' 23,9000 at peer1 tap eth0
	follow
	del_tcx eth0 ingress
	add_tcx eth0 ingress cni
	expect_passed ingress '0 1' 23,9000 at peer1 tap eth0
}

recipe_give_a_monitor_every_packet()
{
	add_peer 0
	mkprog 'cni ok' 'sensor drop'
	add_tcx eth0 ingress cni
	add_tc eth0 ingress 10 sensor
	follow '* show *'
	expect_passed ingress 100 9000 count 100
	expect "$(runs sensor)" 100
	follow
}

recipe_hold_a_pod_until_its_policy_is_there()
{
	mkprog policy
	follow '* show *'
	add_peer 0
	ip link set eth0 name lxc0
	expect_passed ingress 0 9000
	follow
	add_tcx lxc0 ingress policy
	expect_passed ingress 1 9000
	del_tcx lxc0 ingress
	expect_passed ingress 0 9000
}

recipe_protect_a_filter_from_another_agents_cleanup()
{
	add_peer 0
	add_filters eth0 ingress 'pref 1 protocol ip flower ip_proto udp dst_port 23 action drop'
	follow
	expect_passed ingress '0 1' 23,9000
}

recipe_remove_what_an_agent_left_behind()
{
	add_peer 0
	change ingress "attach name no_telnet filter 'port 23' drop" \
		"attach name sidecar filter 'port 80' drop owner mesh"
	follow '* mesh'
	expect_passed ingress '0 0' 23,80
	follow
	expect_passed ingress '0 1' 23,80
}

recipe_filter_a_link_that_comes_and_goes()
{
	follow
	add_peer 0
	expect_passed ingress '1 1' 161,9000
	ip link set eth0 name wan0
	expect_passed ingress '0 1' 161,9000
}

recipe_drop_a_flood_early()
{
	add_peer 0
	add_edge 'block:eth0:ingress:udp dport 1900 drop'
	follow '* show *'
	expect_passed ingress '0 0 100' 123,1900,9000 count 100
	follow
}

recipe_run_tc_filters_behind_one_that_accepts()
{
	add_peer 0
	add_filters eth0 egress 'pref 1 matchall action ok' \
		'pref 2 protocol ip flower ip_proto udp dst_port 23 action drop'
	expect_passed egress '1 1' 23,9000
	follow
	expect_passed egress '0 1' 23,9000
}

recipe_let_trusted_traffic_skip_a_chain()
{
	add_peer 0 1
	echo 1 >/proc/sys/net/ipv4/ip_forward
	add_edge block:eth0:ingress:counter out:eth1:egress:drop
	follow
	expect_passed ingress '1 0' 4789,9000 to 10.0.1.2 at peer1
	mkprog 'marker mark 256'
	add_tcx eth0 ingress marker
	expect_passed ingress '0 0' 4789,9000 to 10.0.1.2 at peer1
}

test_recipe()
{
	local name=${*,,}

	name=${name// /_}
	open_page docs/recipes.md "$*"
	"recipe_${name//[^a-z_]/}"
	expect "$next" "${#commands[@]}" 'commands run'
}
mapfile -t recipes < <(sed -n 's/^### //p' "$top/docs/recipes.md")
variants test_recipe "${recipes[@]}"

run_tests "$@"
