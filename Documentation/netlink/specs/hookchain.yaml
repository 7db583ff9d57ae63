# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)

name: hookchain
protocol: genetlink-c

doc: |
  The ordered pipelines that filter a network device's packets. Every request,
  and joining the multicast group, needs CAP_NET_ADMIN over the network
  namespace.

definitions:
  -
    type: const
    name: max-name-len
    value: 63
  -
    type: const
    name: max-dev-len
    value: 127
  -
    type: const
    name: max-glob-len
    value: 527
  -
    type: const
    name: max-origin-len
    value: 8191
  -
    type: const
    name: max-filter-len
    value: 32768
  -
    type: const
    name: max-entries
    value: 4096
  -
    type: const
    name: max-groups
    value: 64
  -
    type: const
    name: max-placements
    value: 1024
  -
    type: const
    name: max-standing
    value: 4096
  -
    type: const
    name: max-ops
    value: 131072
  -
    type: const
    name: max-traces
    value: 8
  -
    type: const
    name: max-snap-len
    value: 16384
  -
    type: const
    name: max-steps
    value: 128
  -
    type: const
    name: max-weight
    value: 262144
  -
    type: enum
    name: point-id
    name-prefix: hookchain-point-
    doc: Where on a device packets are seen.
    entries: [ ingress, egress, xmit, early ]
  -
    type: enum
    name: kind
    doc: Who registered an entry.
    entries: [ tcx, tc, nft, bpf, module ]
  -
    type: enum
    name: verdict
    doc: What an entry says of a packet.
    entries: [ cont, ok, drop, taken ]
  -
    type: enum
    name: where
    doc: The form of a position.
    value-start: 1
    entries: [ first, last, before, after ]
  -
    type: enum
    name: action
    doc: What an operation does.
    entries: [ attach, replace, detach, place, unplace, flush ]
  -
    type: enum
    name: event
    doc: What happened to an entry, attachment or placement.
    entries: [ add, update, remove ]
  -
    type: enum
    name: mode
    doc: How a pipeline runs.
    entries:
      -
        name: loop
        doc: In the C loop.
      -
        name: jit
        doc: As generated code.
      -
        name: closed
        doc: Not at all. The point drops every packet.
  -
    type: enum
    name: engine
    doc: What runs the rules of a tc or nft entry.
    value-start: 1
    entries:
      -
        name: stock
        doc: The subsystem's own code.
      -
        name: lookup
        doc: A search for the rules that can match.
      -
        name: native
        doc: Generated code.
  -
    type: flags
    name: scope
    doc: Where a bypass flag holds.
    entries:
      -
        name: here
        doc: In the rest of this pipeline.
      -
        name: egress
        doc: At the packet's next egress.
  -
    type: flags
    name: flag
    doc: The options of an entry or placement, and then states that only the kernel sets.
    entries:
      -
        name: mandatory
        doc: Only the ok of a mandatory entry of its own group skips it.
      -
        name: optional
        doc: A filter that is not mandatory.
      -
        name: observer
        doc: Its ok, drop and redirect count as cont.
      -
        name: protected
        doc: Others may not remove or replace it.
      -
        name: required
        doc: The point drops every packet while no working entry matches.
      -
        name: disabled
        doc: Stays in place and does not run.
      -
        name: standing
        doc: Bound to a device's name, not to the device.
      -
        name: bound
        doc: Goes when the socket that made it is closed.
      -
        name: pending
        doc: An nft chain whose batch is not committed, or a tc filter with no rule.
      -
        name: suspended
        doc: Its position is part of a cycle, and is not applied.
      -
        name: unmatched
        doc: A placement that matches no entry.
      -
        name: promoted
        doc: An nft entry at ingress that a placement has given a twin at early.
  -
    type: flags
    name: trait
    doc: What an entry can do to packets.
    entries:
      -
        name: redirects
        doc: |
          It is a flowtable, or its program has a redirect or a tail call. A program
          is read only if the entry or a later one is mandatory.
      -
        name: flowtable
        doc: It forwards the packets of known flows.
      -
        name: offloaded
        doc: A flowtable whose flows go to hardware.
  -
    type: flags
    name: outside
    doc: What may act on a point's packets without being in its pipeline.
    entries:
      -
        name: xdp
        doc: The device has an XDP program.
      -
        name: netkit
        doc: It is a netkit device, which can have programs of its own.
      -
        name: offload
        doc: The point's tc block has filters in hardware.
      -
        name: netpoll
        doc: netpoll sends through the device.
      -
        name: switch
        doc: It is a bridge port whose driver can forward in hardware.
  -
    type: enum
    name: reason
    doc: Why a packet went past an entry.
    entries:
      -
        name: ok
        doc: An earlier entry said ok.
      -
        name: end
        doc: An earlier entry's result ended its own kind.
      -
        name: bypass
        doc: The packet has the bypass flag for the entry's kind.
      -
        name: disabled
        doc: The entry is disabled.
      -
        name: redirect
        doc: A tcx or tc entry redirected the packet here.
      -
        name: qdisc-bypass
        doc: It was sent with PACKET_QDISC_BYPASS.
      -
        name: xsk
        doc: It was sent by AF_XDP.
      -
        name: ifb
        doc: It returns from ifb.
      -
        name: direct
        doc: It comes from XDP, bpf_redirect_peer(), teql or pktgen.
  -
    type: enum
    name: destination
    doc: Where on a device an entry sends a packet.
    entries:
      -
        name: egress
      -
        name: ingress
      -
        name: peer
        doc: To the ingress of its peer.

attribute-sets:
  -
    name: selector
    attributes:
      -
        name: kind
        type: u32
        enum: kind
      -
        name: glob
        doc: Matched against entries' names. Absent, every name matches.
        type: string
        checks:
          max-len: max-glob-len
  -
    name: bypass
    attributes:
      -
        name: kinds
        type: u32
        enum: kind
        enum-as-flags: true
      -
        name: scope
        doc: Absent or empty, all that the point has.
        type: u32
        enum: scope
      -
        name: mark
        doc: |
          The flags are set when the entry changes the packet's mark to this,
          under the mask. Without a mask they are set when it says ok.
        type: u32
      -
        name: mask
        type: u32
  -
    name: terms
    attributes:
      -
        name: owner
        type: string
        checks:
          max-len: max-name-len
      -
        name: flags
        type: u32
        enum: flag
      -
        name: where
        type: u32
        enum: where
      -
        name: anchor
        doc: What before and after refer to.
        type: nest
        nested-attributes: selector
      -
        name: on-ok-skip
        doc: The kinds that its ok skips. Absent, its kind's default.
        type: u32
        enum: kind
        enum-as-flags: true
      -
        name: bypass
        doc: The bypass flags that it gives packets.
        type: nest
        nested-attributes: bypass
  -
    name: filter
    attributes:
      -
        name: ether
        doc: An array of struct sock_filter, for devices with an Ethernet header.
        type: binary
      -
        name: raw-ip
        doc: The same for devices whose packets start at the IP header.
        type: binary
      -
        name: verdict
        doc: ok or drop, for a packet on which the program returns non-zero.
        type: u32
        enum: verdict
      -
        name: sees-vlan
        doc: |
          The Ethernet program sees all VLAN tags, as on the wire. Without
          this it sees none.
        type: flag
  -
    name: op
    attributes:
      -
        name: action
        type: u32
        enum: action
      -
        name: dev
        doc: |
          A device's name or alternative name, or a pattern, which is always
          standing. All actions but flush need this or ifindex.
        type: string
        checks:
          max-len: max-dev-len
      -
        name: ifindex
        type: u32
        checks:
          min: 1
          max: s32-max
      -
        name: point
        type: u32
        enum: point-id
      -
        name: name
        doc: The entry, for attach, replace and detach. attach defaults to the program's name.
        type: string
        checks:
          max-len: max-name-len
      -
        name: selector
        doc: The entries, for place and unplace.
        type: nest
        nested-attributes: selector
      -
        name: terms
        doc: Every action needs an owner. detach, unplace and flush take nothing else.
        type: nest
        nested-attributes: terms
      -
        name: prog-fd
        doc: A sched_cls program or, at xmit, an XDP one. attach and replace need this or filter.
        type: u32
      -
        name: filter
        type: nest
        nested-attributes: filter
      -
        name: origin
        doc: Where the program came from. The kernel only stores it.
        type: string
        checks:
          max-len: max-origin-len
      -
        name: if-generation
        doc: Refuse unless the pipeline had this generation before the transaction.
        type: u64
  -
    name: stats
    attributes:
      -
        name: seen
        type: uint
      -
        name: cont
        type: uint
      -
        name: ok
        type: uint
      -
        name: drop
        type: uint
      -
        name: taken
        type: uint
      -
        name: skipped
        type: uint
      -
        name: recent
        doc: How many of those seen came since the pipeline was last built.
        type: uint
  -
    name: details
    attributes:
      -
        name: group
        doc: The number, below max-groups, that it shares with entries that are skipped alike.
        type: u32
      -
        name: ok-skips
        doc: A bit for each group that its ok skips.
        type: uint
      -
        name: traits
        type: u32
        enum: trait
      -
        name: prog-name
        type: string
      -
        name: prog-tag
        doc: The hash of its program's instructions.
        type: binary
      -
        name: placed-by
        doc: |
          An array of u32 with a bit for each of the pipeline's placements, set
          for those that apply to the entry.
        type: binary
  -
    name: entry
    attributes:
      -
        name: id
        doc: Absent from a standing attachment, which has an entry on each device.
        type: uint
      -
        name: kind
        type: u32
        enum: kind
      -
        name: name
        type: string
      -
        name: terms
        doc: Those in force, from the entry itself and from placements.
        type: nest
        nested-attributes: terms
      -
        name: prog-id
        type: u32
      -
        name: origin
        type: string
      -
        name: stats
        type: nest
        nested-attributes: stats
      -
        name: engine
        type: u32
        enum: engine
      -
        name: details
        type: nest
        nested-attributes: details
  -
    name: placement
    attributes:
      -
        name: selector
        type: nest
        nested-attributes: selector
      -
        name: terms
        type: nest
        nested-attributes: terms
      -
        name: dev
        doc: The name or pattern that it was given for, if it is standing.
        type: string
      -
        name: unmet
        doc: It is required, and closes the point.
        type: flag
  -
    name: packet
    attributes:
      -
        name: number
        doc: Counts the trace's packets from 1, and is the same in each record of one.
        type: uint
      -
        name: time
        doc: Nanoseconds since the epoch.
        type: uint
      -
        name: length
        doc: Of all that data starts.
        type: u32
      -
        name: mark
        type: u32
      -
        name: protocol
        doc: The ethertype that the stack goes by.
        type: u32
      -
        name: ether
        doc: data starts with an Ethernet header and has all VLAN tags. Otherwise it has no link header.
        type: flag
      -
        name: data
        doc: The packet's first bytes, before any entry ran.
        type: binary
  -
    name: forward
    attributes:
      -
        name: dev
        doc: Absent if there is no such device.
        type: string
      -
        name: ifindex
        type: u32
      -
        name: destination
        type: u32
        enum: destination
  -
    name: step
    attributes:
      -
        name: id
        type: uint
      -
        name: kind
        type: u32
        enum: kind
      -
        name: name
        type: string
      -
        name: verdict
        doc: If the entry ran.
        type: u32
        enum: verdict
      -
        name: reason
        doc: If it did not.
        type: u32
        enum: reason
      -
        name: by
        doc: The id of the entry of this pipeline that gave the reason.
        type: uint
      -
        name: observer
        type: flag
      -
        name: mark
        doc: What the entry changed the mark to.
        type: u32
      -
        name: bypass-here
        doc: The bypass flags that it added.
        type: u32
        enum: kind
        enum-as-flags: true
      -
        name: bypass-egress
        type: u32
        enum: kind
        enum-as-flags: true
      -
        name: forward
        doc: Where it sent the packet or a copy.
        type: nest
        nested-attributes: forward
        multi-attr: true
  -
    name: change
    attributes:
      -
        name: event
        type: u32
        enum: event
      -
        name: entry
        type: nest
        nested-attributes: entry
      -
        name: placement
        type: nest
        nested-attributes: placement
  -
    name: hookchain
    attributes:
      -
        name: dev
        doc: A device's name. Without ifindex, the name or pattern of a standing line.
        type: string
        checks:
          max-len: max-dev-len
      -
        name: ifindex
        type: u32
        checks:
          min: 1
          max: s32-max
      -
        name: point
        type: u32
        enum: point-id
      -
        name: generation
        type: u64
      -
        name: mode
        type: u32
        enum: mode
      -
        name: entry
        doc: In the order that they run.
        type: nest
        nested-attributes: entry
        multi-attr: true
      -
        name: placement
        doc: Oldest first.
        type: nest
        nested-attributes: placement
        multi-attr: true
      -
        name: change
        type: nest
        nested-attributes: change
        multi-attr: true
      -
        name: pid
        doc: The process that made the change.
        type: u32
      -
        name: comm
        doc: Its name.
        type: string
      -
        name: op
        type: nest
        nested-attributes: op
        multi-attr: true
      -
        name: skip-missing
        doc: Pass over operations whose device does not exist.
        type: flag
      -
        name: with-stats
        doc: Report each entry's counters.
        type: flag
      -
        name: with-details
        doc: |
          Report each entry's details and what is outside each pipeline, and list
          empty pipelines that may have programs outside.
        type: flag
      -
        name: outside
        type: u32
        enum: outside
      -
        name: filter
        doc: Which packets to trace. Its verdict is ok.
        type: nest
        nested-attributes: filter
      -
        name: snap-len
        doc: How many of each packet's bytes to report. Absent, none.
        type: u32
        checks:
          max: max-snap-len
      -
        name: packet
        type: nest
        nested-attributes: packet
      -
        name: step
        doc: One for each entry that the packet ran or went past, in order.
        type: nest
        nested-attributes: step
        multi-attr: true
      -
        name: omitted
        doc: How many steps before the last are left out, to keep within max-steps.
        type: u32
      -
        name: verdict
        doc: What became of the packet. It is cont if the packet passed.
        type: u32
        enum: verdict
      -
        name: lost
        doc: The socket's count of drops, which is of the records that it had no room for.
        type: u32

operations:
  list:
    -
      name: pipeline-get
      doc: |
        List the pipelines that have entries or placements or are closed; one
        that is asked for by device and point is listed even if empty. A long
        pipeline continues in further messages with the same device and point.
        NLM_F_DUMP_INTR marks a dump during which something that it covers changed.
      attribute-set: hookchain
      dump:
        pre: hookchain-nl-get-start
        request:
          attributes: [ dev, ifindex, point, with-stats, with-details ]
        reply:
          attributes: [ dev, ifindex, point, generation, mode, entry, placement, outside ]
    -
      name: standing-get
      doc: List the standing lines, oldest first, with one entry or placement in each message.
      attribute-set: hookchain
      dump:
        pre: hookchain-nl-get-start
        reply:
          attributes: [ dev, point, entry, placement ]
    -
      name: apply
      doc: |
        Carry out all the operations, in order, or none. A refusal's extack
        offset lies within the operation at fault. If a program was detached, it
        no longer runs when the request is acknowledged.
      attribute-set: hookchain
      do:
        request: &transaction
          attributes: [ op, skip-missing ]
    -
      name: dry-run
      doc: |
        Check a transaction and change nothing. Lists the changes that it would
        make, one in each message, and each pipeline that it touches as it would
        become, in messages that have a mode.
      attribute-set: hookchain
      dump:
        pre: hookchain-nl-dry-run-start
        post: hookchain-nl-dry-run-done
        request: *transaction
        reply:
          attributes: [ dev, ifindex, point, generation, mode, entry, placement, change ]
    -
      name: change-ntf
      doc: |
        One entry, placement or standing line changed, through any interface.
        The changes of one swap share a generation. Without a change, only the
        mode did.
      attribute-set: hookchain
      event:
        attributes: [ dev, ifindex, point, generation, change, pid, comm ]
      mcgrp: monitor
    -
      name: trace-start
      doc: |
        Send this socket a record of each run of a matching packet through a
        pipeline of its namespace, until trace-stop or until it is closed.
        Records may come before the acknowledgment, and fill at most half of
        the receive buffer.
      attribute-set: hookchain
      do:
        request:
          attributes: [ dev, ifindex, point, filter, snap-len ]
    -
      name: trace-stop
      doc: End this socket's trace. No record follows the acknowledgment.
      attribute-set: hookchain
      do: {}
    -
      name: trace-ntf
      doc: One packet's way through one pipeline. It has a mode only if that is closed.
      attribute-set: hookchain
      event:
        attributes: [ dev, ifindex, point, mode, packet, step, omitted, verdict, lost ]

mcast-groups:
  list:
    -
      name: monitor
