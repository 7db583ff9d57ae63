# SPDX-License-Identifier: GPL-2.0
# The table of instructions per bridged packet.

# What br_netfilter adds on one kernel.
function added(kernel, way)
{
	return value[kernel, "bridge " way] - value[kernel, "bridge absent"]
}

# It is to add nothing unless there is a rule to run, and then what it adds on stock.
function excess(way)
{
	if (way == "absent")
		return value["hookchain", "bridge absent"] - value["stock", "bridge absent"]
	return added("hookchain", way) - (way == "one_rule" ? added("stock", way) : 0)
}

function print_row(way,    key, gain, outcome)
{
	key = "bridge " way
	gain = both(key) ? ratio(value["stock", key] - floor, value["hookchain", key] - floor) : "-"
	outcome = !both(key) ? unjudged() : excess(way) <= NOISE ? "met" : failure("MISSED")
	printf FORMAT, way, cell("stock", key, "%.0f", floor),
	       cell("hookchain", key, "%.0f", floor), gain, outcome
}

END {
	# Timer interrupts move a figure by up to this much from one run to the next.
	NOISE = 10
	FORMAT = "%-13s %6s %9s %6s  %s\n"
	print "Bridging: instructions per packet above stock's drop at ingress: " \
	      cell("stock", "bridge floor", "%.0f")
	floor = value["stock", "bridge floor"]
	printf FORMAT, "BR_NETFILTER", "STOCK", "HOOKCHAIN", "RATIO", ""
	for (i = 1; i <= rows; i++)
		if (order[i] != "bridge floor")
			print_row(substr(order[i], length("bridge ") + 1))
	print "Instruction counts are blind to caches and branch prediction."
	exit failures > 0
}
