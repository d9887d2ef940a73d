/*
 * Stands in for libibverbs under ibv_devinfo, with one device whose kernel replies come as hex from the
 * environment. The kernel's and rdma-core's headers give every offset, so ibkit's decoding of the same
 * bytes is checked against them, for features that no device in the lab has.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>

static int load(const char *name, void *reply, size_t size)
{
	const char *hex = getenv(name);

	for (size_t i = 0; i < size && 2 * i < strlen(hex); i++)
		sscanf(hex + 2 * i, "%2hhx", (unsigned char *)reply + i);
	return *hex ? 0 : EOPNOTSUPP;
}

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *a, size_t size)
{
	struct ib_uverbs_ex_query_device_resp r;
	struct mlx5_ib_query_device_resp m;

	load("DEVICE", &r, sizeof(r));
	load("DRIVER", &m, sizeof(m));
	memset(a, 0, size);
	strcpy(a->orig_attr.fw_ver, "28.39.0002");
#define BASE(f) a->orig_attr.f = r.base.f
	BASE(node_guid); BASE(sys_image_guid); BASE(max_mr_size); BASE(page_size_cap); BASE(vendor_id);
	BASE(vendor_part_id); BASE(hw_ver); BASE(max_qp); BASE(max_qp_wr); BASE(device_cap_flags); BASE(max_sge);
	BASE(max_sge_rd); BASE(max_cq); BASE(max_cqe); BASE(max_mr); BASE(max_pd); BASE(max_qp_rd_atom);
	BASE(max_ee_rd_atom); BASE(max_res_rd_atom); BASE(max_qp_init_rd_atom); BASE(max_ee_init_rd_atom);
	BASE(atomic_cap); BASE(max_ee); BASE(max_rdd); BASE(max_mw); BASE(max_raw_ipv6_qp); BASE(max_raw_ethy_qp);
	BASE(max_mcast_grp); BASE(max_mcast_qp_attach); BASE(max_total_mcast_qp_attach); BASE(max_ah); BASE(max_fmr);
	BASE(max_map_per_fmr); BASE(max_srq); BASE(max_srq_wr); BASE(max_srq_sge); BASE(max_pkeys);
	BASE(local_ca_ack_delay);
	a->orig_attr.phys_port_cnt = 1;
#define CORE(f) a->f = r.f
	CORE(odp_caps.general_caps); CORE(odp_caps.per_transport_caps.rc_odp_caps);
	CORE(odp_caps.per_transport_caps.uc_odp_caps); CORE(odp_caps.per_transport_caps.ud_odp_caps);
	CORE(xrc_odp_caps); CORE(hca_core_clock); CORE(device_cap_flags_ex); CORE(rss_caps.supported_qpts);
	CORE(rss_caps.max_rwq_indirection_tables); CORE(rss_caps.max_rwq_indirection_table_size);
	CORE(max_wq_type_rq); CORE(raw_packet_caps); CORE(tm_caps.max_rndv_hdr_size); CORE(tm_caps.max_num_tags);
	CORE(tm_caps.flags); CORE(tm_caps.max_ops); CORE(tm_caps.max_sge); CORE(max_dm_size);
	a->completion_timestamp_mask = r.timestamp_mask;
	a->cq_mod_caps.max_cq_count = r.cq_moderation_caps.max_cq_moderation_count;
	a->cq_mod_caps.max_cq_period = r.cq_moderation_caps.max_cq_moderation_period;
#define MLX5(f) a->f = m.f
	MLX5(tso_caps.max_tso); MLX5(tso_caps.supported_qpts); MLX5(rss_caps.rx_hash_fields_mask);
	MLX5(rss_caps.rx_hash_function); MLX5(packet_pacing_caps.qp_rate_limit_min);
	MLX5(packet_pacing_caps.qp_rate_limit_max); MLX5(packet_pacing_caps.supported_qpts);
	return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *a, size_t size)
{
	struct ib_uverbs_query_port_resp_ex r;

	load("PORT", &r, sizeof(r));
#define PORT(f) a->f = r.legacy_resp.f
	PORT(port_cap_flags); PORT(max_msg_sz); PORT(bad_pkey_cntr); PORT(qkey_viol_cntr); PORT(gid_tbl_len);
	PORT(pkey_tbl_len); PORT(lid); PORT(sm_lid); PORT(state); PORT(max_mtu); PORT(active_mtu); PORT(lmc);
	PORT(max_vl_num); PORT(sm_sl); PORT(subnet_timeout); PORT(init_type_reply); PORT(active_width);
	PORT(active_speed); PORT(phys_state); PORT(link_layer);
	a->port_cap_flags2 = r.port_cap_flags2;
	a->active_speed_ex = r.active_speed_ex;
	return 0;
}

static struct ibv_device device = { .name = "mlx5_0" }, *list[] = { &device, NULL };
static struct verbs_context verbs = {
	.sz = sizeof(verbs), .query_device_ex = query_device, .query_port = query_port,
	.context = { .abi_compat = __VERBS_ABI_IS_EXTENDED, .num_comp_vectors = 63 },
};

#undef ibv_get_device_list
struct ibv_device **ibv_get_device_list(int *count) { return list; }
void ibv_free_device_list(struct ibv_device **devices) {}
const char *ibv_get_device_name(struct ibv_device *d) { return d->name; }
struct ibv_context *ibv_open_device(struct ibv_device *d) { return &verbs.context; }
int ibv_close_device(struct ibv_context *context) { return 0; }
int ibv_read_sysfs_file(const char *dir, const char *file, char *text, size_t size) { return -1; }
int ibv_query_gid_type(struct ibv_context *context, uint8_t port, unsigned index, int *type) { return *type = 0; }
int ibv_query_port_speed(struct ibv_context *context, uint32_t port, uint64_t *speed) { return load("SPEED", speed, 8); }

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	return 0;
}

int _ibv_query_comp_cntr_caps(struct ibv_context *context, struct ibv_comp_cntr_caps *caps, size_t size)
{
	return load("COUNTERS", &caps->max_counters, 8);
}
