# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # The tests read the variables.
# What the tests that make allocations fail share. Only the debug kernel can.

# shellcheck source=selftests/features/lib.sh
. "${BASH_SOURCE[0]%/*}/../features/lib.sh"

injectors=(/sys/kernel/debug/fail{slab,_page_alloc})
plenty=1000000
hook='type filter hook ingress device eth0 priority 0;'

# aim_at PATTERN: only allocations below the global functions that match, and what lies between
# them, count. The last function's size is not known, hence the margin.
aim_at()
{
	local addresses injector

	mapfile -t addresses < <(sed -En "/ T ($1)$/p; / _etext$/q" "$KERNEL_BUILD/System.map")
	for injector in "${injectors[@]}"; do
		echo "0x${addresses[0]%% *}" >"$injector/require-start"
		printf '%#x\n' $((0x${addresses[-1]%% *} + 4096)) >"$injector/require-end"
		# Sleeping allocations are exempt by default, and a stack trace would fail the run.
		echo N >"$injector/ignore-gfp-wait"
		echo 0 >"$injector/verbose"
	done
	echo 0 >"${injectors[1]}/min-order"
	echo N >"${injectors[1]}/ignore-gfp-highmem"
}

# Sets $injected to whether an allocation has failed since the last call.
count_injections()
{
	local injector left

	injected=0
	for injector in "${injectors[@]}"; do
		read -r left <"$injector/times"
		((injected |= left != plenty, 1))
		echo $plenty >"$injector/times"
	done
}

# failing N COMMAND-LINE: the line is one simple command. Sets $status and $injected.
failing()
{
	count_injections
	status=0
	(
		echo "$1" >/proc/self/fail-nth
		eval "exec $2"
	) &>"$tmp/output" || status=$?
	count_injections
}

# fail_all PERCENT: whoever asks, workers and packets too. Only 0 and 100 are repeatable.
fail_all()
{
	local injector

	for injector in "${injectors[@]}"; do
		echo "$1" >"$injector/probability"
	done
}

# Until fail_all 0. Sending packets no longer waits for the worker, which cannot succeed.
starve()
{
	settle
	jit=''
	defer fail_all 0
	count_injections
	fail_all 100
}

expect_injected()
{
	count_injections
	expect "$injected" 1 "whether an allocation failed, from line ${BASH_LINENO[0]}"
}

# A $registry: how many packets pass, to ports 9000 to 9002.
arrivals()
{
	route_of ingress
	traffic "${route[@]}" port 9000,9001,9002
}

# Sets $seen to what hookchain and the command line in $registry list, less what changes by itself.
survey()
{
	local line words

	seen=
	while read -r -a words; do
		line=${words[*]}
		[[ ! $line =~ ^(.*)generation\ [0-9]+(.*) ]] || line=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
		line=${line/mode jit/mode loop}
		[[ ! $line =~ ^[0-9]+\ ([a-z].*) ]] || line=${BASH_REMATCH[1]}
		seen+=$line$'\n'
	done < <(hookctl show; eval "${registry:-}")
}

is_seen()
{
	survey
	[ "$seen" = "$1" ]
}

# in_turn addition|removal DO UNDO: fail each allocation of DO. What it could not tidy for
# want of memory, a worker does.
in_turn()
{
	local before after n=0 refusals=0

	survey
	before=$seen
	eval "$2" >/dev/null
	survey
	after=$seen
	[[ $after != "$before" || $3 = : ]] || fail "it changes nothing: $2"

	while ((!n++ || injected)); do
		eval "$3" >/dev/null
		while failing $n "$2"; ((status)); do
			[[ $1 = addition && $injected = 1 ]] || fail "allocation $n: $(<"$tmp/output")"
			[[ $2 != *hookctl* ]] || expect_match "$(<"$tmp/output")" '*memory*' "allocation $n"
			is_seen "$before" || expect "$seen" "$before" "allocation $n: what is left"
			((++refusals, ++n))
		done
		[ "$1" = addition ] || wait_until is_seen "$after"
		[ "$1" = removal ] || is_seen "$after" || expect "$seen" "$after" "allocation $n"
	done

	((n > 2)) || fail "no failure reached it: $2"
	[[ $1 = removal ]] || ((refusals)) || fail "no failure stopped it: $2"
	echo "$((n - 2)) failures injected, $refusals refusals"
}

# both_ways ADD REMOVE
both_ways()
{
	in_turn addition "$1" "$2"
	in_turn removal "$2" "$1"
}

# "other" is a bystander that must go on working whatever fails.
setup_failures()
{
	aim_at 'hookchain_.*'
	add_peer 0
	mkprog 'guard port 9001 drop' 'other port 9002 drop'
	add_tc eth0 ingress 100 other
	add_bpf ingress other
	nft add table netdev t
}

# Each kind's entry drops port 9001.
choose_kind()
{
	case $1 in
	tcx)
		add="bpftool net attach tcx_ingress pinned $bpf/guard dev eth0"
		remove='bpftool net detach tcx_ingress dev eth0'
		registry='bpftool net show dev eth0 | grep -c tcx || :'
		;;
	tc)
		add="tc filter add dev eth0 ingress pref 1 bpf da pinned $bpf/guard"
		remove='tc filter del dev eth0 ingress pref 1'
		registry='tc filter show dev eth0 ingress'
		;;
	flower)
		add='tc filter add dev eth0 ingress pref 1 protocol ip flower ip_proto udp'
		add+=' dst_port 9001 action drop'
		remove='tc filter del dev eth0 ingress pref 1'
		;;
	u32)
		add='tc filter add dev eth0 ingress pref 1 u32 match ip dport 9001 0xffff action drop'
		remove='tc filter del dev eth0 ingress pref 1'
		;;
	nft)
		add="nft 'table netdev t { chain guard { $hook udp dport 9001 drop; }; }'"
		remove='nft delete chain netdev t guard'
		registry='nft list ruleset'
		;;
	bpf)
		add="hookctl attach dev eth0 ingress pinned $bpf/guard before tc"
		remove='hookctl detach dev eth0 ingress name guard'
		;;
	module)
		defer unload_module "$sample_module"
		add="insmod $sample_module drop=9001"
		remove="rmmod $sample_module"
		;;
	esac
}

# has_guard DEV [POINT]
has_guard()
{
	look "${2:-ingress}" "$1"
	[[ $listed == bpf:guard && $mode != closed ]]
}

# choose_arrival create|rename|move: how wan0 comes and goes.
choose_arrival()
{
	add_ns away
	case $1 in
	create) arrive='ip link add wan0 type dummy' leave='ip link del wan0' ;;
	rename) arrive='ip link set other name wan0' leave='ip link set wan0 name other' ;;
	move) arrive="ip -n away link set wan0 netns $$" leave='ip link set wan0 netns away' ;;
	esac
}
