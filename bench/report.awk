# SPDX-License-Identifier: GPL-2.0
# What the tables share. Each reads stock's results, then ours: "ROW VARIANT VALUE ...".
# The variable "booted" names the kernels of this run, whose rows are the ones to print.

{
	key = $1 " " $2
	value[kernel, key] = $3
	if (index(booted, kernel) && !(key in record))
		order[++rows] = key
	if (index(booted, kernel))
		record[key] = $0
}

function has(kernel, key)
{
	return (kernel, key) in value
}

function both(key)
{
	return has("stock", key) && has("hookchain", key)
}

function cell(kernel, key, format, less,    text)
{
	text = has(kernel, key) ? sprintf(format, value[kernel, key] - less) : "-"
	return text == "-0" ? 0 : text
}

function ratio(above, below)
{
	return above > 0 && below > 0 ? sprintf("%.2f", above / below) : "-"
}

function failure(text)
{
	failures++
	return text
}

# With one kernel's results there is nothing to judge. With two, no row may lack either.
function unjudged()
{
	return compared ? failure("NO RESULT") : ""
}
