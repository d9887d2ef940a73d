/*
 * Preloaded, this gives Soft-RoCE the features of an adapter that it lacks: timestamps, device memory and paging on
 * demand. rdma-core's ping-pongs and ibkit's then run the same options on it, except -o. With DAMAGE=N, the Nth send has a wrong byte.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <infiniband/verbs.h>
#undef ibv_reg_mr

#define REAL(name, version) ((typeof(&name))dlvsym(dlopen("libibverbs.so.1", RTLD_NOW), #name, version))

static struct verbs_context real;
static struct ibv_mr everything = {.lkey = 0xfffffff0};
static char memory[1 << 16];

static int query(struct ibv_context *c, const struct ibv_query_device_ex_input *in, struct ibv_device_attr_ex *attr, size_t size)
{
	int result = real.query_device_ex(c, in, attr, size);
	attr->odp_caps.general_caps = IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.rc_odp_caps = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV;
	attr->completion_timestamp_mask = 0xfff;
	attr->max_dm_size = sizeof memory;
	return result;
}

/* The clock has 12 bits, and gains 1000 cycles with each receive. */
static uint64_t timestamp(struct ibv_cq_ex *cq)
{
	static uint64_t clock;
	if (ibv_wc_read_opcode(cq) == IBV_WC_RECV)
		clock += 1000;
	return clock & 0xfff;
}

/* Soft-RoCE's own loses a completion if end_poll follows it on an empty queue. */
static int next_poll(struct ibv_cq_ex *cq) { return ENOENT; }

static struct ibv_cq_ex *create_cq(struct ibv_context *c, struct ibv_cq_init_attr_ex *attr)
{
	attr->wc_flags &= ~IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
	struct ibv_cq_ex *cq = real.create_cq_ex(c, attr);
	cq->read_completion_ts = timestamp;
	cq->next_poll = next_poll;
	return cq;
}

static int to_dm(struct ibv_dm *dm, uint64_t offset, const void *from, size_t n) { return !memcpy(memory + offset, from, n); }
static int from_dm(void *to, struct ibv_dm *dm, uint64_t offset, size_t n) { return !memcpy(to, memory + offset, n); }
static int free_dm(struct ibv_dm *dm) { return 0; }

static struct ibv_dm *alloc_dm(struct ibv_context *c, struct ibv_alloc_dm_attr *attr)
{
	static struct ibv_dm dm = {.memcpy_to_dm = to_dm, .memcpy_from_dm = from_dm};
	dm.context = c;
	return attr->length <= sizeof memory ? &dm : NULL;
}

static struct ibv_mr *device_region;

static struct ibv_mr *reg_dm(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t n, unsigned access)
{
	if (access != (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ZERO_BASED))
		return NULL;
	return device_region = REAL(ibv_reg_mr, "IBVERBS_1.1")(pd, memory + offset, n, IBV_ACCESS_LOCAL_WRITE);
}

static int advise(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags, struct ibv_sge *list, uint32_t n)
{
	if (advice == IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE && flags == IBV_ADVISE_MR_FLAG_FLUSH && n == 1 && list->length)
		fputs("prefetched\n", stderr);
	return 0;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t n, int access)
{
	if (access & IBV_ACCESS_ON_DEMAND)
		fputs(address ? "paged on demand\n" : "all paged on demand\n", stderr);
	if (!address && n == SIZE_MAX)
		return &everything;
	return REAL(ibv_reg_mr, "IBVERBS_1.1")(pd, address, n, access & ~IBV_ACCESS_ON_DEMAND);
}

/* resolved returns the entry in terms that Soft-RoCE knows. */
static struct ibv_sge resolved(struct ibv_qp *qp, struct ibv_sge sge)
{
	if (sge.lkey == everything.lkey)
		sge.lkey = REAL(ibv_reg_mr, "IBVERBS_1.1")(qp->pd, (void *)sge.addr, sge.length, IBV_ACCESS_LOCAL_WRITE)->lkey;
	else if (device_region)
		sge.addr += (uintptr_t)memory;
	return sge;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	static int sends;
	struct ibv_sge sge = resolved(qp, *wr->sg_list);
	struct ibv_send_wr copy = *wr;
	copy.sg_list = &sge;
	if (getenv("DAMAGE") && ++sends == atoi(getenv("DAMAGE")))
		((char *)sge.addr)[sge.length - 3] ^= 0x10;
	return real.context.ops.post_send(qp, &copy, bad);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	struct ibv_sge sge = resolved(qp, *wr->sg_list);
	struct ibv_recv_wr copy = *wr;
	copy.sg_list = &sge;
	return real.context.ops.post_recv(qp, &copy, bad);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *c = REAL(ibv_open_device, "IBVERBS_1.1")(device);
	struct verbs_context *v = verbs_get_ctx(c);
	real.context.ops = c->ops;
	real.query_device_ex = v->query_device_ex;
	real.create_cq_ex = v->create_cq_ex;
	c->ops.post_send = post_send;
	c->ops.post_recv = post_recv;
	v->query_device_ex = query;
	v->create_cq_ex = create_cq;
	v->alloc_dm = alloc_dm;
	v->free_dm = free_dm;
	v->reg_dm_mr = reg_dm;
	v->advise_mr = advise;
	return c;
}
