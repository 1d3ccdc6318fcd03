/* This compiles only if the library's verbs.h agrees with rdma-core's. */
#include <infiniband/verbs.h>

#include "../../../hwbridge/ethernet/preload/c/verbs.h"

#define SAME(a, b) _Static_assert((long)(a) == (long)(b), #a)
#define RENAMED(type, ours, theirs)                                                                                    \
	SAME(offsetof(struct type, ours), offsetof(struct ibv_##type, theirs));                                        \
	SAME(sizeof((struct type *)0)->ours, sizeof((struct ibv_##type *)0)->theirs)
#define FIELD(type, field) RENAMED(type, field, field)
#define CONSTANT(name) SAME(name, IBV_##name)

FIELD(device, ibdev_path);
FIELD(context, device);
RENAMED(context, query_port, ops._compat_query_port);
FIELD(qp, context);
FIELD(qp, qp_num);
FIELD(qp, qp_type);
FIELD(ah_attr, grh.dgid);
FIELD(ah_attr, grh.flow_label);
FIELD(ah_attr, grh.sgid_index);
FIELD(ah_attr, is_global);
FIELD(ah_attr, port_num);
FIELD(qp_attr, qp_state);
FIELD(qp_attr, dest_qp_num);
FIELD(qp_attr, ah_attr);
FIELD(qp_attr, rate_limit);
SAME(sizeof(struct qp_attr), sizeof(struct ibv_qp_attr));
CONSTANT(QPT_RC);
CONSTANT(QPT_UC);
CONSTANT(QPT_XRC_SEND);
CONSTANT(QPT_XRC_RECV);
CONSTANT(QPS_RESET);
CONSTANT(QPS_RTR);
CONSTANT(QPS_ERR);
CONSTANT(QP_STATE);
CONSTANT(QP_AV);
CONSTANT(QP_DEST_QPN);
CONSTANT(QP_RATE_LIMIT);
