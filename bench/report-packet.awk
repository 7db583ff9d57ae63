# SPDX-License-Identifier: GPL-2.0
# The table of instructions per packet.

# Timer interrupts move a figure by up to this much from one run to the next.
function noise(total)
{
	return 2 + total / 2000
}

function judge(stock, ours, bare, target,    goal)
{
	if (ours > stock + noise(stock))
		return failure("SLOWER")
	goal = sub(/^~/, "", target)
	if (target == "-" || stock - bare >= target * (ours - bare))
		return "met"
	return goal ? "not yet" : failure("MISSED")
}

function print_row(key,    f, bare_key, bare, stock, ours, whole, gain, outcome)
{
	split(record[key], f)
	bare_key = "unused" (f[4] == "ipv4" ? "" : "_" f[4]) " " f[2]
	bare = value[has("stock", bare_key) ? "stock" : "hookchain", bare_key]
	if (both(key)) {
		stock = value["stock", key]
		ours = value["hookchain", key]
		whole = f[5] == "drop" || f[5] == "redirect" || f[1] ~ /^unused/
		gain = whole ? ratio(stock, ours) "*" : ratio(stock - bare, ours - bare) " "
		outcome = judge(stock, ours, bare, f[6])
	} else {
		outcome = unjudged()
	}
	printf FORMAT, f[1], f[2], cell("stock", key, "%.0f", bare),
	       cell("hookchain", key, "%.0f", bare), gain, f[6] == "-" ? 1 : f[6],
	       outcome (key == bare_key ? sprintf(" (the bare device: %.0f)", bare) : "")
}

END {
	FORMAT = "%-17s %-8s %8s %9s %11s %7s  %s\n"
	print "Packet path: instructions per packet above the bare device (stock's, if known)"
	printf FORMAT, "ROW", "POINT", "STOCK", "HOOKCHAIN", "STOCK/OURS", "TARGET", ""
	for (i = 1; i <= rows; i++)
		print_row(order[i])
	print "* Of the whole cost of a packet.  ~ A goal: only being slower than stock fails."
	print "Within 2 instructions and 0.05% of stock is not slower: that much is noise."
	print "Instruction counts are blind to caches and branch prediction."
	exit failures > 0
}
