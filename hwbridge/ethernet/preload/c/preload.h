/*
 * libfabricctl-roce.so gives a program's RoCEv2 connections the flow labels that the host's bridge chooses.
 *
 *	symbols.c	gets the program's calls here, and finds the functions that they were meant for
 *	verbs.c		decides what to do with each call
 *	bridge.c	keeps the process's table of connections, and asks the bridge
 *
 * It calls nothing newer than glibc 2.17, and has no thread, heap or output, nor a descriptor between calls.
 */
#ifndef PRELOAD_H
#define PRELOAD_H

#include <stdbool.h>
#include <stddef.h>

#include "verbs.h"

#define FLOW_LABEL_MASK 0xFFFFF
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef int modify_fn(struct qp *, struct qp_attr *, int mask);
typedef int destroy_fn(struct qp *);
typedef int close_fn(struct context *);

int modify_qp(modify_fn *real, struct qp *qp, struct qp_attr *attr, int mask);
int destroy_qp(destroy_fn *real, struct qp *qp);
int close_device(close_fn *real, struct context *context);
void note_kernel_label(const struct qp_attr *attr);

/* A connection's serial numbers it within the process, from 1. */
struct connection {
	uint64_t serial;
	unsigned slot;
};

extern _Atomic uint64_t last_serial;

bool add_connection(struct connection *c, const struct qp *qp, struct gid from, struct gid to);
uint32_t ask_label(struct connection c);
void confirm_connection(struct connection c, uint32_t label);
void remove_connections(const void *qp_or_context, uint64_t first, uint64_t last);

/* fork and signals wait for this lock. */
void lock(void);
void unlock(void);

bool read_text(const char *path, char *text, size_t size);

#endif
