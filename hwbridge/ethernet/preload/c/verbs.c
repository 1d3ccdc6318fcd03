/* What the library does with the verbs that begin and end a connection. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "preload.h"

/* The destination and label that rdma_cm last gave this thread. The kernel made that label, not the program. */
static THREAD_LOCAL struct ah_attr from_kernel;

/* Another preload may pass a call on to a wrapper that dlsym gave it. */
static THREAD_LOCAL bool connecting;

/* The library's work must not show in errno, nor be a point at which the thread can be cancelled. */
struct caller {
	int error, cancel_state;
};

static struct caller leave_caller(void)
{
	struct caller caller = {.error = errno};
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &caller.cancel_state);
	return caller;
}

static void return_to(struct caller caller)
{
	pthread_setcancelstate(caller.cancel_state, NULL);
	errno = caller.error;
}

/* Over IPv6 the label may be one that either end's program gave in sin6_flowinfo, and nothing here tells. */
void note_kernel_label(const struct qp_attr *attr)
{
	const uint8_t ipv4_prefix[] = {[10] = 0xFF, 0xFF};
	if (attr->ah_attr.is_global && !memcmp(&attr->ah_attr.grh.dgid, ipv4_prefix, sizeof ipv4_prefix))
		from_kernel = attr->ah_attr;
}

static bool program_set_label(const struct ah_attr *ah)
{
	bool is_kernels = ah->grh.flow_label == from_kernel.grh.flow_label &&
			  !memcmp(&ah->grh.dgid, &from_kernel.grh.dgid, sizeof ah->grh.dgid);
	return ah->grh.flow_label && !is_kernels;
}

/* Returns the label from which Linux takes the source port, as its rdma_get_udp_sport does. */
static uint32_t label_in_use(const struct qp *qp, const struct qp_attr *attr)
{
	uint64_t label = attr->ah_attr.grh.flow_label;
	if (!label) {
		label = (uint64_t)qp->qp_num * attr->dest_qp_num;
		label ^= label >> 20;
		label ^= label >> 40;
	}
	return label & FLOW_LABEL_MASK;
}

static bool read_gid_file(const struct qp *qp, const struct ah_attr *ah, const char *folder, char *text, size_t size)
{
	char path[sizeof qp->context->device->ibdev_path + 64];
	snprintf(path, sizeof path, "%s/ports/%u/%s/%u", qp->context->device->ibdev_path, ah->port_num, folder,
		 ah->grh.sgid_index);
	return read_text(path, text, size);
}

/* Reads the source GID if it is RoCEv2's. sysfs serves every version of rdma-core; ibv_query_gid_ex does not. */
static bool read_rocev2_gid(const struct qp *qp, const struct ah_attr *ah, struct gid *gid)
{
	char text[INET6_ADDRSTRLEN];
	if (!read_gid_file(qp, ah, "gid_attrs/types", text, sizeof text) || strcmp(text, "RoCE v2"))
		return false;
	return read_gid_file(qp, ah, "gids", text, sizeof text) && inet_pton(AF_INET6, text, gid) == 1;
}

static bool connects(const struct qp *qp, const struct qp_attr *attr, int mask)
{
	const int needed = QP_STATE | QP_AV | QP_DEST_QPN;
	int type = qp->qp_type;
	bool is_connected_type = type == QPT_RC || type == QPT_UC || type == QPT_XRC_SEND || type == QPT_XRC_RECV;
	return is_connected_type && (mask & needed) == needed && attr->qp_state == QPS_RTR && attr->ah_attr.is_global;
}

/* An attribute that is newer than verbs.h may lie beyond the end of our copy. */
static bool can_copy(int mask)
{
	const int known = (2 * QP_DEST_QPN - 1) | QP_RATE_LIMIT;
	return !(mask & ~known);
}

static int connect_qp(modify_fn *real, struct qp *qp, struct qp_attr *attr, int mask)
{
	struct caller caller = leave_caller();
	struct connection c;
	struct gid from;
	if (!read_rocev2_gid(qp, &attr->ah_attr, &from) || !add_connection(&c, qp, from, attr->ah_attr.grh.dgid)) {
		return_to(caller);
		return real(qp, attr, mask);
	}

	int result = 0;
	uint32_t label = program_set_label(&attr->ah_attr) || !can_copy(mask) ? 0 : ask_label(c);
	if (label) {
		struct qp_attr steered = {0};
		memcpy(&steered, attr, mask & QP_RATE_LIMIT ? sizeof steered : offsetof(struct qp_attr, rate_limit));
		steered.ah_attr.grh.flow_label = label;
		errno = caller.error;
		result = real(qp, &steered, mask);
	}
	if (!label || result) {
		label = label_in_use(qp, attr);
		errno = caller.error;
		result = real(qp, attr, mask);
	}
	caller.error = errno;

	if (result) {
		remove_connections(qp, c.serial, c.serial);
	} else {
		remove_connections(qp, 1, c.serial - 1); /* one whose end went past the library */
		confirm_connection(c, label);
	}
	return_to(caller);
	return result;
}

/* Ends the connections up to a serial only, since another thread may already have a new object at that address. */
static int end_unless_failed(int result, const void *qp_or_context, uint64_t last)
{
	if (result || !last)
		return result;
	struct caller caller = leave_caller();
	remove_connections(qp_or_context, 1, last);
	return_to(caller);
	return 0;
}

int modify_qp(modify_fn *real, struct qp *qp, struct qp_attr *attr, int mask)
{
	if ((mask & QP_STATE) && (attr->qp_state == QPS_RESET || attr->qp_state == QPS_ERR)) {
		uint64_t last = last_serial;
		return end_unless_failed(real(qp, attr, mask), qp, last);
	}
	if (connecting || !connects(qp, attr, mask))
		return real(qp, attr, mask);
	connecting = true;
	int result = connect_qp(real, qp, attr, mask);
	connecting = false;
	return result;
}

int destroy_qp(destroy_fn *real, struct qp *qp)
{
	uint64_t last = last_serial;
	return end_unless_failed(real(qp), qp, last);
}

int close_device(close_fn *real, struct context *context)
{
	uint64_t last = last_serial;
	return end_unless_failed(real(context), context, last);
}
