#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who may do what. A container's root rules its own namespace, below the host.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# by_host and by_container VERB WORD...: a hookctl command for the ingress of the container's eth0.
by_host()
{
	hookctl -n peer0 "$1" dev eth0 ingress "${@:2}"
}

by_container()
{
	as_container hookctl "$1" dev eth0 ingress "${@:2}"
}

# expect_refused_all COMMAND...: which runs hookctl without privilege over this namespace.
expect_refused_all()
{
	local before

	before=$(state)
	refused 2 CAP_NET_ADMIN "$@" show
	refused 2 CAP_NET_ADMIN "$@" monitor
	refused 2 CAP_NET_ADMIN "$@" place dev eth0 ingress bpf disabled
	refused 2 CAP_NET_ADMIN "$@" attach dev 'eth*' ingress filter ip ok
	refused 2 CAP_NET_ADMIN "$@" flush owner admin dry-run
	refused 2 CAP_NET_ADMIN "$@" flush owner admin
	expect "$(state)" "$before"
}

test_reading_changing_and_listening_need_privilege_over_the_namespace()
{
	add_dummies eth0
	change ingress 'attach filter ip drop'
	expect_refused_all setpriv --bounding-set=-net_admin hookctl
	expect_refused_all unshare --map-root-user hookctl
}

test_container_controls_its_own_namespace()
{
	add_container
	as_container hookctl monitor >"$tmp/events" &
	wait_until as_container bash -c "$(declare -f listening); listening"
	by_container attach name own filter 'port 9001' drop
	as_container tc -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress pref 1 matchall action drop
	END
	by_container place tc disabled
	expect_passed egress '1 0' 9000,9001
	wait_until has_event '*add bpf:own*'
	expect_match "$(as_container hookctl -d show)" '*mode loop*own*matchall*'

	# The host outranks it.
	by_host place bpf:own disabled owner host
	expect_passed egress 1 9001
	by_host detach name own
	as_container hookctl flush owner admin
	expect_listed ingress tc:1/matchall eth0 peer0
	expect_passed egress 0 9000
}

# Each kind drops a port of its own.
guard_container()
{
	mkprog 'x port 9001 drop' 'tc port 9002 drop' 'b port 9004 drop'
	export -f add_tcx add_tc add_filters add_nft
	bpf=$bpf in_ns peer0 bash -ec "add_tcx eth0 ingress x; add_tc eth0 ingress 5 tc
		add_nft eth0 ingress c 'udp dport 9003 drop'"
	by_host attach pinned "$bpf/b"
}

expect_guarded()
{
	expect_passed egress '1 0 0 0 0' 9000,9001,9002,9003,9004
}

test_container_cannot_change_the_hosts_lines()
{
	local kind privileged='more privileged'

	add_container
	guard_container
	by_host place tc protected
	for kind in tcx tc nft bpf; do
		refused 2 "$privileged" by_container place "$kind:?*" disabled
	done
	refused 2 "$privileged" by_container place bpf observer
	refused 2 "$privileged" by_container place tcx last
	refused 2 "$privileged" by_container detach name b
	refused 2 "$privileged" by_container replace name b filter ip ok
	refused 2 "$privileged" by_container unplace tc
	refused 2 "$privileged" by_container place tc last
	refused 2 protected as_container tc qdisc del dev eth0 clsact
	as_container hookctl flush owner admin
	expect_guarded
}

test_container_cannot_skip_or_outrank_the_hosts_entries()
{
	local hosts='tcx:x tc:5/bpf/tc nft:netdev/t/c'

	add_container
	# These match nothing yet, so there is no ground to refuse them.
	as_container hookctl -b - <<-END
	place dev eth0 ingress tcx disabled
	place dev eth* ingress bpf:b observer
	attach dev eth0 ingress name early filter ip ok before tcx on-ok skip all
	END
	guard_container
	by_container attach name eager filter ip ok first on-ok skip all
	refused 2 'more privileged' by_container attach name pushy filter ip ok before nft
	expect_guarded
	look ingress eth0 peer0
	expect_match "$listed" "$hosts *"
}

test_containers_bypass_flags_skip_only_its_own_entries()
{
	add_container
	guard_container
	hookctl -n peer0 attach dev eth0 egress filter 'port 9007' drop optional
	as_container tc -b - <<-END
	filter add dev eth0 ingress pref 1 u32 match ip dport 9006 0xfffe action skbedit mark 1 \
		action mirred egress redirect dev eth0
	filter add dev eth0 ingress pref 2 matchall action skbedit mark 1 continue
	END
	as_container hookctl -b - <<-END
	attach dev eth0 ingress name own filter 'port 9000' drop optional
	attach dev eth0 egress name own filter 'port 9006' drop optional
	END
	expect_passed egress '0 0' 9006,9007 at . tap eth0
	expect_passed egress 0 9000
	by_container place 'tc:[12]/*' bypass tcx,tc,nft,bpf mark 1/1
	expect_guarded
	expect_passed egress '1 0' 9006,9007 at . tap eth0
}

# expect_confined PORT: the container can send to 9000 in each way, and to PORT in none.
expect_confined()
{
	local way=(from peer0 tap eth0 port "9000,$1" via)

	expect_passed ingress '1 0 1 0 1 0' 9000 "${way[@]}" packet 'then' "${way[@]}" bypass \
		'then' "${way[@]}" xdp
}

test_container_cannot_send_past_the_hosts_mandatory_entries()
{
	add_container
	tc -n peer0 -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 egress pref 5 u32 match ip dport 9001 0xffff action drop
	END
	hookctl -n peer0 -b - <<-END
	place dev eth0 egress tc:5/* mandatory last
	attach dev eth0 egress name guard filter 'port 9002' drop last
	attach dev eth0 xmit name guard filter 'port 9003' drop
	END
	as_container tc filter add dev eth0 egress pref 1 matchall action ok
	as_container hookctl -b - <<-END
	place dev eth0 egress tc:1/* mandatory on-ok skip all bypass tc,bpf
	attach dev eth0 egress name own filter ip ok owner admin on-ok skip all bypass tc,bpf
	attach dev eth0 xmit name own filter ip ok owner admin on-ok skip all bypass bpf here
	END
	refused 2 'more privileged' as_container hookctl place dev eth0 egress 'tc:5/?*' disabled
	expect_confined 9001
	expect_confined 9002
	expect_confined 9003

	as_container ip link add shaper up type ifb
	as_container tc -b - <<-END
	filter del dev eth0 egress pref 1
	filter add dev eth0 egress pref 1 matchall action mirred egress redirect dev shaper
	END
	expect_confined 9001
	expect_confined 9002
}

test_containers_mandatory_redirect_runs_after_the_hosts_mandatory_entry()
{
	add_container
	by_host attach name guard filter 'port 9001' drop
	as_container tc -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress matchall action mirred egress redirect dev eth0
	END
	by_container place tc mandatory
	expect_passed egress '1 0' 9000,9001 at . tap eth0
}

test_container_cannot_satisfy_or_rename_away_the_hosts_requirement()
{
	add_container
	hookctl -n peer0 -b - <<-END
	place dev eth* ingress bpf:policy required
	attach dev eth0 ingress name guard filter 'port 9001' drop standing
	END
	by_container attach name policy filter ip ok
	expect_passed egress 0 9000
	as_container ip link set eth0 name other
	expect_passed egress 0 9000
	refused 2 'more privileged' as_container hookctl unplace dev 'eth*' ingress bpf:policy
	hookctl -n peer0 unplace dev 'eth*' ingress bpf:policy
	expect_passed egress '1 0' 9000,9001
}

test_hosts_placement_lends_a_containers_entry_no_privilege()
{
	add_container
	guard_container
	by_host place 'bpf:agent*' first owner admin
	by_container attach name agent filter ip ok owner admin
	expect_guarded
	look ingress eth0 peer0
	expect_match "$listed" 'tcx:x tc:5/bpf/tc nft:netdev/t/c *'
}

test_filter_that_a_container_changes_is_no_longer_the_hosts()
{
	local filter=(dev eth0 ingress pref 1 handle 1 flower action ok)

	add_container
	tc -n peer0 qdisc add dev eth0 clsact
	tc -n peer0 filter add "${filter[@]}"
	by_host place tc required
	expect_passed egress 1 9000
	as_container tc filter replace "${filter[@]}"
	expect_passed egress 0 9000
}

test_filter_that_a_container_thins_out_is_no_longer_the_hosts()
{
	add_container
	tc -n peer0 -b - <<-END
	qdisc add dev eth0 clsact
	filter add dev eth0 ingress pref 1 protocol ip handle 1 flower src_ip 10.0.0.1 action drop
	filter add dev eth0 ingress pref 1 protocol ip handle 2 flower src_ip 10.0.0.9 action drop
	END
	by_host place tc required
	as_container tc filter del dev eth0 ingress pref 1 protocol ip handle 1 flower
	expect_passed egress 0 9000
}

test_hosts_lines_stay_on_a_device_that_a_container_moves()
{
	local output inner

	add_container
	by_host attach name guard filter ip drop
	by_host place tc required
	by_container attach name own filter ip drop
	exec {output}< <(as_container unshare --net sh -c 'echo $$; exec sleep inf')
	read -r -u "$output" inner
	as_container ip link set eth0 netns "$inner"
	ip netns attach inner "$inner"
	expect_listed ingress bpf:guard eth0 inner
	expect_match "$placed" 'tc required *'
}

run_tests "$@"
