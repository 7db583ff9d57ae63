#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation that hookchain makes, or causes, fails in turn. An addition then fails whole
# or succeeds whole, and a removal succeeds.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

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

# Sets $seen to what hookchain and the command line in $registry list, less what rises by itself.
survey()
{
	local line

	seen=
	while IFS= read -r line; do
		[[ ! $line =~ ^(.*)generation\ [0-9]+(.*) ]] || line=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
		[[ ! $line =~ ^\ +[0-9]+\ (.*) ]] || line=${BASH_REMATCH[1]}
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
			is_seen "$before" || expect "$seen" "$before" "allocation $n: what is left"
			((++refusals, ++n))
		done
		wait_until is_seen "$after"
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

test_entry_comes_whole_and_goes()
{
	setup_failures
	choose_kind "$1"
	both_ways "$add" "$remove"
	expect_passed ingress '1 1 0' 9000,9001,9002
}
variants test_entry_comes_whole_and_goes tcx tc flower nft bpf module

# The packets come before the worker has had time to build the next pipeline, or after.
test_packets_miss_an_entry_once_its_removal_has_returned()
{
	setup_failures
	choose_kind "$1"
	eval "$add"
	expect_passed ingress '1 0 0' 9000,9001,9002
	jit=''
	failing 1 "$remove"
	expect "$status $injected" '0 1'
	expect_passed ingress '1 1 0' 9000,9001,9002
}
variants test_packets_miss_an_entry_once_its_removal_has_returned tcx tc nft bpf

test_replacement_is_whole()
{
	local program

	setup_failures
	case $1 in
	tc) program='tc filter replace dev eth0 ingress pref 1 handle 1 bpf da pinned' ;;
	bpf) program='hookctl replace dev eth0 ingress name one pinned' ;;
	esac
	[ "$1" = tc ] || registry="hookctl -d show | grep -o 'pinned [^ ]*'"
	eval "$program $bpf/other"
	in_turn addition "$program $bpf/guard" "$program $bpf/other"
	expect_passed ingress '1 0 0' 9000,9001,9002
}
variants test_replacement_is_whole tc bpf

test_nft_reload_is_whole()
{
	local reload="nft 'flush ruleset; table netdev t { chain NAME { $hook }; }'"

	setup_failures
	registry='nft list ruleset'
	place ingress 'nft required first'
	eval "${reload/NAME/old}"
	in_turn addition "${reload/NAME/new}" "${reload/NAME/old}"
}

test_transaction_is_whole()
{
	setup_failures
	add_dummies d1 d2
	add_nft eth0 ingress c
	cat >"$tmp/lines" <<-END
	attach dev d* xmit name all filter udp drop owner A
	attach dev eth0 egress pinned $bpf/guard after tc:* owner A
	place dev eth0 early nft:netdev/t/c owner A
	place dev wan0 ingress tc required standing owner A
	END
	both_ways "hookctl apply $tmp/lines" 'hookctl flush owner A'
}

test_placement_splits_and_joins_a_span()
{
	setup_failures
	printf 'filter add dev eth0 ingress pref %s matchall action continue\n' {101..240} | tc -b -
	both_ways 'hookctl place dev eth0 ingress tc:170/* first' \
		'hookctl unplace dev eth0 ingress tc:170/*'
}

test_device_joins_and_leaves_a_shared_block()
{
	setup_failures
	add_dummies d1 d2
	hookctl attach dev d2 ingress pinned "$bpf/other"
	tc qdisc add dev d1 ingress_block 1 clsact
	tc filter add block 1 pref 1 matchall action drop
	registry='tc qdisc show dev d2'
	both_ways 'tc qdisc add dev d2 ingress_block 1 clsact' 'tc qdisc del dev d2 clsact'
}

test_containers_lines_come_whole_and_go()
{
	local inside

	aim_at 'hookchain_.*'
	add_container
	inside="nsenter --target $container --user --net --preserve-credentials hookctl"
	registry='hookctl -n peer0 show'
	$inside place dev eth0 ingress tc first owner other
	$inside attach dev eth0 ingress name other filter tcp drop owner other
	both_ways "$inside attach dev eth0 ingress name own filter ip drop" \
		"$inside flush owner admin"
	in_turn addition 'unshare --map-root-user --net true' :
}

test_reading_changes_nothing()
{
	setup_failures
	echo "attach dev eth0 ingress pinned $bpf/guard" >"$tmp/lines"
	in_turn addition "hookctl apply $tmp/lines dry-run" :
	flood ingress 0
	in_turn addition 'hookctl trace filter udp count 1' :
}

test_br_netfilter_is_armed_whole()
{
	aim_at 'hookchain_brnf_.*'
	modprobe br_netfilter
	defer modprobe -r br_netfilter
	ip link add br0 type bridge
	registry='nft list hooks'
	both_ways "nft 'table ip t { chain c { type filter hook forward priority 0; }; }'" \
		'nft delete table ip t'
}

# A device that turns up cannot be refused.
test_device_that_cannot_get_its_standing_line_is_closed_until_it_can()
{
	local n=0 closings=0 arrive leave

	setup_failures
	add_ns away
	hookctl attach dev wan0 ingress pinned "$bpf/guard" standing
	case $1 in
	create) arrive='ip link add wan0 type dummy' leave='ip link del wan0' ;;
	rename) arrive='ip link set other name wan0' leave='ip link set wan0 name other' ;;
	move) arrive="ip -n away link set wan0 netns $$" leave='ip link set wan0 netns away' ;;
	esac
	ip link add wan0 type dummy
	start_monitor
	while ((!n++ || injected)); do
		$leave
		failing $n "$arrive"
		expect "$status" 0 "allocation $n"
		look ingress wan0
		[[ $listed == bpf:guard || $mode == closed ]] || fail "allocation $n: wan0 is open"
		wait_until has_guard wan0
	done
	closings=$(grep -c '^wan0 .*closed' "$tmp/events") || fail 'no failure closed the point'
	echo "$((n - 2)) failures injected, $closings closings"
}
variants test_device_that_cannot_get_its_standing_line_is_closed_until_it_can create rename move

has_guard()
{
	look ingress "$1"
	[[ $listed == bpf:guard && $mode != closed ]]
}

# fail_workers N: a worker generates the code, and any of the unbound ones may be it.
fail_workers()
{
	local task name

	for task in /proc/[0-9]*; do
		read -r name <"$task/comm" || continue
		[[ $name != kworker/u* ]] || echo "$1" >"$task/fail-nth" || :
	done 2>/dev/null
}

# regenerate sets $injected, and $fell_back if the slower engine has taken over.
test_code_that_cannot_be_made_leaves_a_slower_engine()
{
	local n=0 fallbacks=0 fell_back

	setup_failures
	add_nft eth0 ingress c "ip daddr { 1.2.3.4, 1.2.3.9 } drop
		$(printf 'udp dport %s drop\n' 9001 {10001..10030})"
	while ((!n++ || injected)); do
		"regenerate_$1" $n
		((fallbacks += fell_back, 1))
		((!fell_back || injected)) || fail "allocation $n: no failure, and no code"
		jit='' expect_passed ingress '1 0 0' 9000,9001,9002
	done
	((fallbacks)) || fail 'no failure reached the compiler'
	echo "$((n - 2)) failures injected, $fallbacks fallbacks"
}
variants test_code_that_cannot_be_made_leaves_a_slower_engine pipeline chain

regenerate_pipeline()
{
	(($1 > 1)) || { aim_at hookchain_jit_compile; defer fail_workers 0; }
	set_jit 0
	count_injections
	fail_workers "$1"
	set_jit 1
	fail_workers 0
	count_injections
	has_mode jit ingress && fell_back=0 || fell_back=1
}

regenerate_chain()
{
	local switch='nsenter --net=/proc/1/ns/net sysctl -w net.netfilter.nf_tables_compile'

	(($1 > 1)) || aim_at nft_chain_compile
	eval "$switch=0" >/dev/null
	failing "$1" "$switch=2"
	expect "$status" 0 "allocation $1"
	look ingress
	[[ ${notes[nft:netdev/t/c]} == *'engine native'* ]] && fell_back=0 || fell_back=1
}

run_tests "$@"
