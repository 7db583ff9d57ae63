# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What waits and work share. Both take GLOBS and the divisor of their sizes, and
# print "ROW VARIANT VALUE UNIT TARGET". report-control.awk explains TARGET.

# shellcheck source=bench/guest.sh
. "$(dirname "$0")/guest.sh"

tracing=/sys/kernel/tracing
script=$TMPDIR/script
shrink=$2

record()
{
	echo "$row $*"
}

# Leave only a bare device named spare. All of the rows' devices are in group 1.
reset_devices()
{
	[ ! -e /sys/class/net/spare ] || ip link del group 1
	ip link add spare group 1 type dummy
}

# row NAME COMMAND...
row()
{
	local row=$1

	chosen "$row" || return 0
	reset_devices
	attempt "$@"
}

# each FIRST LAST TEXT: TEXT once for each number, which takes the place of #.
each()
{
	local i

	for ((i = $1; i <= $2; i++)); do
		echo "${3//#/$i}"
	done
}

# veths COUNT: commands for ip that make v1 to vCOUNT, in pairs.
veths()
{
	local i

	for ((i = 1; i < $1; i += 2)); do
		echo "link add v$i group 1 type veth peer name v$((i + 1))"
	done
}

# watch_calls FUNCTION...: count the calls that the tools make to these kernel functions.
watch_calls()
{
	local function tools

	[ ! -e $tracing/events/bench ] || echo 0 >$tracing/events/bench/enable
	for function; do
		echo "p:bench/$function $function"
	done >$tracing/kprobe_events
	printf -v tools ' || comm == "%s"' ip tc nft hookctl bench-tcx
	echo "${tools# || }" >$tracing/events/bench/filter
	echo 1 >$tracing/events/bench/enable
	: >$tracing/trace
}

watch_grace_periods()
{
	watch_calls synchronize_rcu synchronize_rcu_expedited rcu_barrier
}

# Sets $calls to their number since the last time.
count_calls()
{
	calls=$(sed -n 's|.*entries-written: [0-9]*/\([0-9]*\).*|\1|p' $tracing/trace)
	: >$tracing/trace
}

# expect_count N PATTERN COMMAND...: PATTERN occurs N times in COMMAND's output.
expect_count()
{
	local found

	"${@:3}" >"$TMPDIR/listing"
	found=$({ grep -o "$2" "$TMPDIR/listing" || :; } | wc -l)
	((found == $1)) || die "'${*:3}' shows '$2' $found times, not $1"
}

start "$1"
