// SPDX-License-Identifier: GPL-2.0
/*
 * Send packets through the chains, and see what comes out.
 *
 *                                      +-> dut ingress: chains, sight_ingress
 *   packet ring -> source: inject -----+
 *                                      +-> dut egress: chains, sight_egress
 *                        fwd and dup ----> sink egress: sight_egress
 *
 * A ring sends many packets in one call, and leaves all but a chosen number of
 * bytes out of the skb's linear part.
 */
#include <bpf/libbpf.h>
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <sys/mman.h>

#include "nftdiff.h"

struct slot {
	struct tpacket2_hdr header;
	struct virtio_net_hdr vnet;
	__u8 bytes[512 - sizeof(struct tpacket2_hdr) - sizeof(struct virtio_net_hdr)];
};

static struct wire *wire;
static struct slot *ring;
static int sock;

static void *map(int fd, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void open_ring(void)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_ifindex = SOURCE_IFINDEX };
	struct tpacket_req request = { PACKETS * sizeof(*ring), 1, sizeof(*ring), PACKETS };
	int version = TPACKET_V2, on = 1;

	sock = socket(AF_PACKET, SOCK_RAW, 0);
	if (sock < 0 || setsockopt(sock, SOL_PACKET, PACKET_VERSION, &version, sizeof(version)) ||
	    setsockopt(sock, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) ||
	    setsockopt(sock, SOL_PACKET, PACKET_TX_RING, &request, sizeof(request)) ||
	    bind(sock, (struct sockaddr *)&address, sizeof(address)))
		err(1, "the packet ring");
	ring = map(sock, request.tp_block_size);
}

static int program(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

void wire_open(const char *path)
{
	struct bpf_object *object = bpf_object__open(path);

	if (!object || bpf_object__load(object))
		err(1, "%s", path);
	wire = map(bpf_object__find_map_fd_by_name(object, ".bss"), sizeof(*wire));
	engine_attach(SOURCE_IFINDEX, true, program(object, "inject"));
	engine_attach(DUT_IFINDEX, false, program(object, "sight_ingress"));
	engine_attach(DUT_IFINDEX, true, program(object, "sight_egress"));
	engine_attach(SINK_IFINDEX, true, program(object, "sight_egress"));
	open_ring();
}

void wire_load(const struct packet *packets)
{
	for (int i = 0; i < PACKETS; i++) {
		ring[i].header.tp_len = sizeof(ring[i].vnet) + packets[i].len;
		ring[i].vnet.hdr_len = packets[i].linear;
		memcpy(ring[i].bytes, packets[i].bytes, packets[i].len);
		wire->meta[i] = packets[i].meta;
	}
}

/* All PACKETS must then be sent, but only the first @limit reach the chains. */
void wire_start(enum hook hook, unsigned int limit)
{
	wire->ifindex = DUT_IFINDEX;
	wire->redirect_flags = hook & INGRESS ? BPF_F_INGRESS : 0;
	wire->limit = limit;
	wire->sent = 0;
	wire->sighted = 0;
}

/* Each packet has ended its way before the next begins. */
void wire_send(unsigned int count)
{
	unsigned int end = wire->sent + count;

	for (unsigned int i = wire->sent; i < end; i++)
		ring[i].header.tp_status = TP_STATUS_SEND_REQUEST;
	if (send(sock, NULL, 0, 0) < 0)
		err(1, "sending packet %u", wire->sent);
	if (wire->sent != end)
		errx(1, "%u packets were sent, not %u", wire->sent, end);
}

/* Returns how many were kept. Past MAX_SIGHTINGS, the rules' counters must do. */
unsigned int wire_collect(struct sighting *sightings)
{
	unsigned int count = wire->sighted < MAX_SIGHTINGS ? wire->sighted : MAX_SIGHTINGS;

	memcpy(sightings, wire->sightings, count * sizeof(*sightings));
	memset(wire->sightings, 0, count * sizeof(*sightings));
	return count;
}
