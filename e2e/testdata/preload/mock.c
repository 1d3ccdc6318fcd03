/* A libibverbs with no device. A queue pair's handle takes its flow label, and events_completed says what to refuse. */
#include <assert.h>
#include <errno.h>
#include <infiniband/verbs.h>

#undef ibv_query_port

enum { REFUSE_LABELS = 1, REFUSE_ALL };

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr)
{
	return ENOSYS;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	assert(qp->context->ops._compat_query_port == ibv_query_port); /* or another copy made it */
	uint32_t label = attr->ah_attr.grh.flow_label;
	if (qp->events_completed == REFUSE_ALL || (qp->events_completed == REFUSE_LABELS && label))
		return errno = EINVAL;
	if (attr->qp_state == IBV_QPS_RTR) {
		assert(attr->min_rnr_timer == 12 && attr->alt_timeout == 7);
		qp->handle = label;
	}
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	return qp->events_completed == REFUSE_ALL ? EBUSY : 0;
}

int ibv_close_device(struct ibv_context *context)
{
	return 0;
}

void ibv_copy_qp_attr_from_kern(struct ibv_qp_attr *attr, struct ibv_qp_attr *from_kernel)
{
	*attr = *from_kernel;
}

__asm__(".symver old_modify_qp, ibv_modify_qp@IBVERBS_1.0");

int old_modify_qp(void *qp, void *attr, int mask)
{
	return 10;
}
