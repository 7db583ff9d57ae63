# SPDX-License-Identifier: GPL-2.0
# The table of instructions per packet.

# Timer interrupts move a figure by up to this much from one run to the next.
function noise(total)
{
	return 2 + total / 2000
}

function judge(stock, ours, bare, target)
{
	if (ours > stock + noise(stock))
		return failure("SLOWER")
	return target == "-" || stock - bare >= target * (ours - bare) ? "met" : failure("MISSED")
}

# A row that only our kernel can run.
function print_addition(key, f, bare,    added, most)
{
	added = value["hookchain", key] - bare
	most = f[6] ~ /%/ ? bare * f[6] / 100 : f[6] + 0
	printf FORMAT, f[1], f[2], "-", sprintf("%.0f", added),
	       sprintf("%+.1f%%*", 100 * added / bare), f[6] == "+" ? "" : f[6],
	       f[6] == "+" ? "" : added <= most ? "met" : failure("MISSED")
}

function print_row(key,    f, bare_key, bare, stock, ours, whole, gain, outcome)
{
	split(record[key], f)
	bare_key = "unused" (f[4] == "ipv4" ? "" : "_" f[4]) " " f[2]
	if (f[6] ~ /^\+/)
		return print_addition(key, f, value["hookchain", bare_key])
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
	print "Packet path, retpolines " retpolines ": instructions per packet above the bare device"
	printf FORMAT, "ROW", "POINT", "STOCK", "HOOKCHAIN", "STOCK/OURS", "TARGET", ""
	for (i = 1; i <= rows; i++)
		print_row(order[i])
	print "* Of the whole cost of a packet. The bare device is stock's, if stock ran the row."
	print "Within 2 instructions and 0.05% of stock is not slower: that much is noise."
	print "Instruction counts are blind to caches and branch prediction."
	exit failures > 0
}
