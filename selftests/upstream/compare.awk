# SPDX-License-Identifier: GPL-2.0
# Turn the output of ./suites, in a file named for each kernel, into KTAP.
# The variable "suites" lists those that were to run.

function add(name)
{
	if (!(name in known))
		order[++cases] = name
	known[name] = 1
}

$1 == "#" {
	logs[FILENAME] = logs[FILENAME] "# " FILENAME ":" substr($0, 2) "\n"
	next
}

{
	add($1)
	result[FILENAME, $1] = $2
	split($1, parts, ".")
	ran[parts[1]] = 1
}

# What the kernels that did not pass it did instead.
function faults(name,    i, outcome, text)
{
	for (i = 1; i < ARGC; i++) {
		outcome = (ARGV[i], name) in result ? result[ARGV[i], name] : "no result"
		if (outcome != "pass")
			text = text " " ARGV[i] ": " outcome "."
	}
	return text
}

END {
	for (i = split(suites, wanted); i > 0; i--)
		if (!(wanted[i] in ran))
			add(wanted[i])

	print "KTAP version 1"
	print "1.." cases
	for (kernel in logs)
		printf "%s", logs[kernel]
	for (i = 1; i <= cases; i++) {
		fault = faults(order[i])
		print (fault ? "not ok " : "ok ") i " " order[i] (fault ? " #" fault : "")
		failed += fault != ""
	}
	exit failed > 0
}
