# SPDX-License-Identifier: GPL-2.0
# Turn the netlink spec into the tables that spec.h declares. This reads only as much YAML as
# the spec uses, and fails on a property that it does not know.

function symbol(name)
{
	gsub(/-/, "_", name)
	return toupper(name)
}

function attr_id(set, name)
{
	return "HOOKCHAIN_A_" (set == "hookchain" ? "" : symbol(set) "_") symbol(name)
}

function limit(word)
{
	return word ~ /^[0-9]/ ? word : word == "s32-max" ? "INT32_MAX" : "HOOKCHAIN_" symbol(word)
}

function list(text, items)
{
	gsub(/[][,]/, " ", text)
	return split(text, items, " ")
}

function unknown()
{
	print FILENAME ":" FNR ": spec.awk does not know this: " key >"/dev/stderr"
	exit 1
}

function end_item()
{
	if (item)
		print "\t{ " item (enum ? values_of(enum) : "") " },"
	item = enum = as_flags = ""
}

function end_table()
{
	end_item()
	if (in_table)
		print "\t{}\n};\n"
	in_table = 0
}

function begin_table(declaration)
{
	end_table()
	print declaration "[] = {"
	in_table = 1
}

function values_of(name, last)
{
	last = first[name] + count[name] - 1
	if (as_flags || is_flags[name])
		return ", .mask = (2U << " last ") - 1"
	return ", .min = " (first[name] + 0) ", .max = " last
}

function definition(items)
{
	if (depth == 8)
		count[name] += key == "name"
	else if (key == "type")
		type = value
	else if (key == "name")
		is_flags[name = value] = type == "flags"
	else if (key == "value-start")
		first[name] = value
	else if (key == "entries")
		count[name] = list(value, items)
	else if (key != "value" && key != "name-prefix")
		unknown()
}

function attribute()
{
	if (key == "name" && depth == 4) {
		begin_table("static const struct spec_attr set_" tolower(symbol(set = value)))
	} else if (key == "name") {
		end_item()
		item = "\"" set "." value "\", " attr_id(set, value)
	} else if (key == "type") {
		item = item ", SPEC_" symbol(value)
	} else if (key == "enum") {
		enum = value
	} else if (key == "enum-as-flags") {
		as_flags = value == "true"
	} else if (key == "multi-attr") {
		item = item ", .multi = " value
	} else if (key == "nested-attributes") {
		item = item ", .nested = set_" tolower(symbol(value))
	} else if (key ~ /^(min|max|max-len)$/) {
		item = item ", ." substr(key, 1, 3) " = " limit(value)
	} else if (key != "attributes" && key != "checks") {
		unknown()
	}
}

function members(items, n, bits)
{
	for (n = list(value, items); n; n--)
		bits = bits " | 1ULL << " attr_id(set, items[n])
	return "0" bits
}

function operation()
{
	if (key == "list") {
		begin_table("const struct spec_message spec_messages")
	} else if (key == "name") {
		end_item()
		item = "\"" value "\", HOOKCHAIN_CMD_" symbol(value)
	} else if (key == "attribute-set") {
		item = item ", .set = set_" tolower(symbol(set = value))
	} else if (key ~ /^(do|dump|event)$/) {
		item = item ", .mode = SPEC_" symbol(key)
		part = "reply"
	} else if (key == "request" || key == "reply") {
		part = key
		anchor = substr(value, 2)
		if (value ~ /^\*/)
			item = item ", ." part " = " anchored[anchor]
	} else if (key == "attributes") {
		item = item ", ." part " = " (anchored[anchor] = members())
		anchor = ""
	} else if (key !~ /^(pre|post|mcgrp)$/) {
		unknown()
	}
}

BEGIN { print "#include \"spec.h\"\n" }

/^ *(#|-?$)/ { next }

{
	depth = match($0, /[^ ]/) - 1
	key = $1
	sub(/:$/, "", key)
	value = $0
	sub(/^[^:]*: */, "", value)
}

in_doc && depth > doc_depth { next }
{ in_doc = key == "doc"; doc_depth = depth }
in_doc { next }

!depth { end_table(); section = key; next }
section == "definitions" { definition() }
section == "attribute-sets" { attribute() }
section == "operations" { operation() }

END { end_table() }
