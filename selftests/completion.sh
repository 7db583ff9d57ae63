#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl's completion for bash.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"
# shellcheck source=tools/hookctl/hookctl.bash
. "$(dirname "$0")/../tools/hookctl/hookctl.bash"

# offers LINE WANT: Tab after "hookctl LINE" has readline choose among WANT, a glob.
offers()
{
	local COMP_LINE="hookctl $1" COMP_WORDBREAKS=$' \t\n"\'@><=;|&(:' COMP_POINT

	COMP_POINT=${#COMP_LINE}
	_hookctl || :
	expect_match "${COMPREPLY[*]}" "$2" "$1"
}

test_keywords_follow_the_grammar()
{
	offers '' "$(hookctl help | awk '/^  [a-z]/ { printf "%s%s", gap, $1; gap = " " }')"
	offers '-s -d re' 'replace restore'
	offers '-j' -json
	offers 'show dev lo e' 'early egress'
	offers 'attach dev lo ingress filter "ip or arp" ' 'ok drop'
	offers 'attach dev lo ingress obj x.o p' 'prog pinned protected'
	offers 'place dev lo ingress tc on-ok skip nft,t' 'nft\\,tcx nft\\,tc'
	offers 'place dev lo ingress tc o' 'observer on-ok owner'
	offers 'restore /etc/hookchain s' 'standing skip-missing'
	offers 'apply file confirm ' ''
}

test_names_come_from_the_kernel()
{
	add_ns other
	ip link add far netns other type dummy
	add_dummies d0
	add_nft d0 ingress edge
	hookctl apply - <<-END
	attach dev d0 ingress name guard filter ip drop
	attach dev d0 egress name elsewhere filter ip drop
	place dev d* ingress tcx:cil_* last owner agent
	END
	offers 'show dev d' 'd0 d\\\*'
	offers '-n o' other
	offers '-n other show dev f' far
	offers 'detach dev d0 ingress name ' guard
	offers 'place dev d0 ingress n' 'nft nft:netdev/t/edge'
	offers 'place dev d0 ingress tc before nft:net' netdev/t/edge
	offers "unplace dev 'd*' ingress 'tcx:" 'tcx:cil_\*'
	offers 'flush owner a' 'admin agent'
}

test_hostile_names_are_not_run()
{
	local name="\$(touch $tmp/run) 'a"

	hookctl attach dev lo ingress name "$name" filter ip drop
	hookctl attach dev lo ingress name $'\e[2J\nb' filter ip drop
	offers 'detach dev lo ingress name ' '?*'
	eval "set -- ${COMPREPLY[*]}"
	expect "$# $1" "1 $name"
	offers "detach dev lo ingress name '" '?*'
	eval "set -- '${COMPREPLY[*]}'"
	expect "$# $1" "1 $name"
	[ ! -e "$tmp/run" ]
}

run_tests "$@"
