/*
 * Usage: dlverbs DEVICE TCP_PORT THREADS FLOW_LABEL [SERVER]
 *
 * Uses libibverbs as NCCL does: it is not linked to it, takes its functions by dlopen and dlvsym, and connects queue
 * pairs from several threads at once. A client writes to the server on each of them until its standard input ends.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PORT 1
#define IPV4_GID_INDEX 1
#define PAUSE_MS 500

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
#define VERB(name) ((typeof(&name))dlvsym(library, #name, "IBVERBS_1.1"))

/* What one end of a connection tells the other. */
struct endpoint {
	union ibv_gid gid;
	uint64_t address;
	uint32_t qpn, rkey;
};

static void *library;
static struct ibv_pd *pd;
static uint32_t flow_label;
static int listener = -1; /* a server's */
static struct sockaddr_in server = {.sin_family = AF_INET};

static void fail(const char *condition)
{
	perror(condition);
	_exit(1);
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **device = VERB(ibv_get_device_list)(NULL);

	REQUIRE(device);
	while (*device && strcmp(VERB(ibv_get_device_name)(*device), name))
		device++;
	REQUIRE(*device);
	return VERB(ibv_open_device)(*device);
}

/* Returns a TCP connection to a thread of the other process. */
static int meet(void)
{
	if (listener >= 0)
		return accept(listener, NULL, NULL);

	int peer = socket(AF_INET, SOCK_STREAM, 0);

	REQUIRE(!connect(peer, (struct sockaddr *)&server, sizeof(server)));
	return peer;
}

static struct endpoint exchange(int peer, struct endpoint own)
{
	struct endpoint far;

	REQUIRE(write(peer, &own, sizeof(own)) == sizeof(own));
	REQUIRE(recv(peer, &far, sizeof(far), MSG_WAITALL) == sizeof(far));
	return far;
}

static void connect_qp(struct ibv_qp *qp, struct endpoint far)
{
	struct ibv_global_route route = {far.gid, flow_label, IPV4_GID_INDEX, .hop_limit = 64};
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.ah_attr = {.grh = route, .is_global = 1, .port_num = PORT},
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = far.qpn,
		.timeout = 18,
		.retry_cnt = 7,
	};
	int to_init = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	int to_rtr = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
		     IBV_QP_MIN_RNR_TIMER;
	int to_rts = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC;

	attr.qp_state = IBV_QPS_INIT;
	REQUIRE(!VERB(ibv_modify_qp)(qp, &attr, IBV_QP_STATE | to_init));
	attr.qp_state = IBV_QPS_RTR;
	REQUIRE(!VERB(ibv_modify_qp)(qp, &attr, IBV_QP_STATE | to_rtr));
	attr.qp_state = IBV_QPS_RTS;
	REQUIRE(!VERB(ibv_modify_qp)(qp, &attr, IBV_QP_STATE | to_rts));
}

static void write_once(struct ibv_qp *qp, struct ibv_mr *mr, struct endpoint far)
{
	struct ibv_sge piece = {(uintptr_t)mr->addr, mr->length, mr->lkey};
	struct ibv_send_wr *refused;
	struct ibv_send_wr request = {
		.sg_list = &piece,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = {far.address, far.rkey},
	};
	struct ibv_wc completion;

	REQUIRE(!ibv_post_send(qp, &request, &refused));
	while (!ibv_poll_cq(qp->send_cq, 1, &completion))
		usleep(10000);
	REQUIRE(completion.status == IBV_WC_SUCCESS);
}

static void *run_connection(void *unused)
{
	static const char message[] = "written by RDMA";
	char buffer[sizeof(message)] = "", byte;
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE, peer = meet();
	struct ibv_mr *mr = VERB(ibv_reg_mr)(pd, buffer, sizeof(buffer), access);
	struct ibv_cq *cq = VERB(ibv_create_cq)(pd->context, 1, NULL, NULL, 0);

	REQUIRE(mr && cq);

	struct ibv_qp_init_attr wanted = {.send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
	struct ibv_qp *qp = VERB(ibv_create_qp)(pd, &wanted);

	REQUIRE(qp);

	struct endpoint own = {.address = (uintptr_t)buffer, .qpn = qp->qp_num, .rkey = mr->rkey};

	REQUIRE(!VERB(ibv_query_gid)(pd->context, PORT, IPV4_GID_INDEX, &own.gid));
	connect_qp(qp, exchange(peer, own));

	struct endpoint far = exchange(peer, own); /* again, to know that the other end is ready */

	if (listener >= 0) {
		REQUIRE(read(peer, &byte, 1) == 0);
		REQUIRE(!strcmp(buffer, message));
	} else {
		strcpy(buffer, message);
		do
			write_once(qp, mr, far);
		while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, PAUSE_MS) <= 0);
	}
	REQUIRE(!VERB(ibv_destroy_qp)(qp));
	close(peer);
	return unused;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 5 || argc == 6);

	int count = atoi(argv[3]);
	pthread_t threads[count];

	server.sin_port = htons(atoi(argv[2]));
	flow_label = atoi(argv[4]);
	library = dlopen("libibverbs.so.1", RTLD_NOW);
	REQUIRE(library);

	struct ibv_context *context = open_device(argv[1]);

	REQUIRE(context);
	pd = VERB(ibv_alloc_pd)(context);
	REQUIRE(pd);
	if (argc == 6) {
		REQUIRE(inet_aton(argv[5], &server.sin_addr));
	} else {
		listener = socket(AF_INET, SOCK_STREAM, 0);
		REQUIRE(!bind(listener, (struct sockaddr *)&server, sizeof(server)) && !listen(listener, count));
	}
	for (int i = 0; i < count; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, run_connection, NULL));
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
