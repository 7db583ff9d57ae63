# SPDX-License-Identifier: GPL-2.0
# The table of instructions per forwarded packet.

# Timer interrupts move a figure by up to this much from one run to the next.
function noise(total)
{
	return 2 + total / 2000
}

function judge(stock, ours, floor, target)
{
	return stock - floor + noise(stock) >= target * (ours - floor) ? "met" : failure("MISSED")
}

function print_row(key,    f, target, base, floor, stock, ours, gain, whole, outcome)
{
	split(record[key], f)
	split(f[4], target, "/")
	base = f[1] " " (f[2] == "early" ? target[1] : f[2])
	floor = value["stock", f[1] " floor"]
	if (has("stock", base) && has("hookchain", key)) {
		stock = value["stock", base]
		ours = value["hookchain", key]
		gain = ratio(stock - floor, ours - floor)
		whole = ratio(stock, ours)
		outcome = judge(stock, ours, floor, target[2])
	} else {
		outcome = unjudged()
	}
	printf FORMAT, f[1] (f[2] == "early" || !has("hookchain", key) ? "" : "_" f[2]),
	       cell("stock", f[1] " floor", "%.0f"), cell("stock", f[1] " routed", "%.0f", floor),
	       cell("stock", f[1] " flowtable", "%.0f", floor), cell("hookchain", key, "%.0f", floor),
	       substr(base, length(f[1]) + 2), cell("stock", base, "%.0f", floor),
	       gro["stock", base] "/" gro["hookchain", key], gain, target[2], whole, outcome
}

{
	gro[kernel, key] = $5
}

kernel == "hookchain" {
	measured[$1] = 1
}

END {
	FORMAT = "%-16s %6s %7s %10s %10s  %-9s %5s  %-9s %6s %6s %6s  %s\n"
	print "Forwarding: instructions per packet above the floor (stock's, if known), in bursts of 64"
	printf FORMAT, "ROW", "FLOOR", "ROUTED", "FLOWTABLE", "HOOKCHAIN", "AGAINST", "", "GRO",
	       "RATIO", "TARGET", "WHOLE", ""
	for (i = 1; i <= rows; i++) {
		split(order[i], part)
		if (has("hookchain", order[i]) || (part[2] == "flowtable" && !(part[1] in measured)))
			print_row(order[i])
	}
	print "FLOOR: the sender, the tap, and a drop at the first ingress filter. WHOLE: the ratio with it."
	print "GRO: the best setting, stock's/ours. The count is blind to caches and branch prediction."
	exit failures > 0
}
