#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The core never sees what AF_XDP sends with zero copy, so that and a guard exclude each other.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

guards=(
	'attach dev eth0 egress filter udp drop'
	"attach dev eth0 egress pinned $bpf/idle mandatory"
	'place dev eth0 egress nft mandatory'
	'place dev eth0 egress bpf:absent required'
	"attach dev eth0 xmit pinned $bpf/idle"
	'attach dev eth* egress filter udp drop'
	'attach dev eth0 xmit filter udp drop standing'
)

setup_nic()
{
	load_module "$mock_nic"
	ip link add eth0 up type mock_nic
	mkprog idle
}

has_pools()
{
	[ "$(</sys/module/mock_nic/parameters/pools)" = "$1" ]
}

# hold VIA [DEV]: bind a socket, which is then stopped, so that it takes no CPU.
hold()
{
	start_traffic 0 egress via "$1" at . dev "${2:-eth0}"
	kill -STOP "${!traffic_jobs[@]}"
	defer release
}

release()
{
	((${#traffic_jobs[@]})) || return 0
	kill -KILL "${!traffic_jobs[@]}"
	traffic_jobs=()
	wait_until has_pools 0
}

test_guarded_device_refuses_zero_copy()
{
	local guard

	setup_nic
	for guard in "${guards[@]}"; do
		hookctl -b - <<<"$guard"
		refused 1 'Operation not supported' traffic via zero-copy
		hookctl flush owner admin
	done
	load_module "$placed_hook" point="${point_ids[egress]}" flags=1
	refused 1 'Operation not supported' traffic via zero-copy
	unload_module "$placed_hook"
	hold zero-copy
	has_pools 1
}

test_plain_bind_falls_back_to_copy_mode_and_meets_the_guard()
{
	setup_nic
	hold any-xdp
	has_pools 1
	release
	change egress 'attach name guard filter udp drop'
	send_raw via any-xdp count 5
	look egress
	expect "${counts[bpf:guard]}" '5 0 0 5 0 0'
}

test_guard_is_refused_while_a_zero_copy_socket_is_bound()
{
	local guard before

	setup_nic
	hold zero-copy
	before=$(state)
	for guard in "${guards[@]}"; do
		refused 2 'zero?copy' hookctl -b - <<<"$guard"
	done
	refused 1 busy insmod "$placed_hook" point="${point_ids[xmit]}"
	expect "$(state)" "$before"
	release
	printf '%s\n' "${guards[0]}" | hookctl -b -
}

test_other_lines_and_copy_mode_exclude_nothing()
{
	local lines=('attach dev eth0 ingress filter udp drop'
		     'attach dev eth0 egress filter udp drop optional'
		     'place dev eth0 egress tc first')

	setup_nic
	printf '%s\n' "${lines[@]}" | hookctl -b -
	hold zero-copy
	hookctl flush owner admin
	printf '%s\n' "${lines[@]}" | hookctl -b -
	release
	hold xdp
	add_bpf xmit idle
}

test_device_with_zero_copy_cannot_take_a_guarded_name()
{
	setup_nic
	hold zero-copy
	hookctl attach dev wan0 egress filter udp drop standing
	refused 2 busy ip link set eth0 name wan0
	release
	ip link set eth0 name wan0
}

run_tests "$@"
