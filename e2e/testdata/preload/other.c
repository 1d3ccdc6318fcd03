/* Another preload, which counts in qp_context the calls that it passes on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/verbs.h>

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	typeof(ibv_modify_qp) *real = dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "ibv_modify_qp");
	qp->qp_context = (char *)qp->qp_context + 1;
	return real(qp, attr, mask);
}
