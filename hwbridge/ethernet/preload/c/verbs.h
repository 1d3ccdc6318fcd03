/*
 * What the library needs of libibverbs' ABI, version IBVERBS_1.1, so that it builds without rdma-core's headers.
 * e2e/testdata/preload/layout.c compares it with them.
 */
#ifndef VERBS_H
#define VERBS_H

#include <stdint.h>

enum { QPT_RC = 2, QPT_UC = 3, QPT_XRC_SEND = 9, QPT_XRC_RECV = 10 };
enum { QPS_RESET = 0, QPS_RTR = 2, QPS_ERR = 6 };
enum { QP_STATE = 1 << 0, QP_AV = 1 << 7, QP_DEST_QPN = 1 << 20, QP_RATE_LIMIT = 1 << 25 };

struct gid {
	uint8_t raw[16];
};

struct device {
	void *ops[2];
	int node_type, transport_type;
	char name[64], dev_name[64], dev_path[256], ibdev_path[256];
};

struct context {
	struct device *device;
	void *query_device, *query_port;
};

struct qp {
	struct context *context;
	void *qp_context, *pd, *send_cq, *recv_cq, *srq;
	uint32_t handle, qp_num;
	int state, qp_type;
};

struct ah_attr {
	struct {
		_Alignas(8) struct gid dgid;
		uint32_t flow_label;
		uint8_t sgid_index, hop_limit, traffic_class;
	} grh;
	uint16_t dlid;
	uint8_t sl, src_path_bits, static_rate, is_global, port_num;
};

struct qp_attr {
	int qp_state, cur_qp_state, path_mtu, path_mig_state;
	uint32_t qkey, rq_psn, sq_psn, dest_qp_num, qp_access_flags, cap[5];
	struct ah_attr ah_attr, alt_ah_attr;
	uint8_t others[16];
	uint32_t rate_limit; /* the struct of an older program ends before this */
};

#endif
