/* The part of a program that links libibverbs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <string.h>

void ibv_copy_qp_attr_from_kern(struct ibv_qp_attr *, struct ibv_qp_attr *);
int old_modify_qp(void *, void *, int);
__asm__(".symver old_modify_qp, ibv_modify_qp@IBVERBS_1.0");

#define LINKED(function)                                                                                               \
	if (!strcmp(name, #function))                                                                                  \
	return function

void *linked(const char *name)
{
	LINKED(ibv_modify_qp);
	LINKED(ibv_destroy_qp);
	LINKED(ibv_close_device);
	LINKED(ibv_query_port);
	LINKED(ibv_copy_qp_attr_from_kern);
	LINKED(old_modify_qp);
	return NULL;
}

/* The answer to some lookups depends on the object that asks. */
void look_up_in_plugin(void **found, void *handle, const char *name, const char *version)
{
	*found = version ? dlvsym(handle, name, version) : dlsym(handle, name);
}
