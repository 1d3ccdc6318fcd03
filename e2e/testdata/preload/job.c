/*
 * Usage: job WAY SYSFS DESTINATION
 * Loads libibverbs in some way, and then answers each line of its input with one line.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, EACH = 25 };

void *linked(const char *name) __attribute__((weak));

static const char *way;
static struct ibv_device device;
static struct ibv_context context = {.device = &device};
static struct ibv_qp qps[THREADS * EACH];
static union ibv_gid destination;

static typeof(ibv_modify_qp) *modify;
static typeof(ibv_destroy_qp) *destroy;
static typeof(ibv_close_device) *close_device;

static bool is(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static void *load(const char *name)
{
	if (is(way, "linked"))
		return linked(name);
	if (is(way, "dlvsym") || is(way, "reloaded"))
		return dlvsym(dlopen("libibverbs.so.1", RTLD_NOW), name, "IBVERBS_1.1");
	if (is(way, "dlsym"))
		return dlsym(dlopen("libibverbs.so.1", RTLD_NOW), name);
	if (is(way, "global"))
		return dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL) ? dlsym(RTLD_DEFAULT, name) : NULL;
	typeof(linked) *in_plugin = dlsym(dlopen("plugin.so", RTLD_NOW), "linked");
	return in_plugin(name);
}

static void load_verbs(void)
{
	if (is(way, "reloaded") || is(way, "second")) {
		void *first = dlopen("libibverbs-copy.so", RTLD_NOW);
		assert(dlsym(first, "ibv_modify_qp"));
		assert(is(way, "second") || !dlclose(first));
	}
	modify = load("ibv_modify_qp");
	destroy = load("ibv_destroy_qp");
	close_device = load("ibv_close_device");
	context.ops._compat_query_port = load("ibv_query_port");
}

/* Returns a number that follows "name=" in a line. */
static unsigned option(const char *line, const char *name, unsigned otherwise)
{
	const char *found = strstr(line, name);
	return found ? strtoul(found + strlen(name) + 1, NULL, 0) : otherwise;
}

static int connect_qp(unsigned n, const char *line)
{
	qps[n] = (struct ibv_qp){.context = &context, .qp_num = 0x11, .qp_type = option(line, "type", IBV_QPT_RC)};
	qps[n].events_completed = option(line, "refuse", 0);
	struct ibv_qp_attr attr = {.qp_state = IBV_QPS_RTR, .dest_qp_num = 0x12, .min_rnr_timer = 12, .alt_timeout = 7};
	attr.ah_attr = (struct ibv_ah_attr){.is_global = option(line, "global", 1), .port_num = 1};
	attr.ah_attr.grh = (struct ibv_global_route){.dgid = destination, .sgid_index = option(line, "gid", 1)};
	attr.ah_attr.grh.dgid.raw[0] = option(line, "ipv6", 0);
	struct ibv_qp_attr kernels = attr, before;
	kernels.ah_attr.grh.flow_label = option(line, "rdma_cm", 0);
	if (kernels.ah_attr.grh.flow_label)
		((void (*)(void *, void *))load("ibv_copy_qp_attr_from_kern"))(&attr, &kernels);
	attr.ah_attr.grh.flow_label = option(line, "label", attr.ah_attr.grh.flow_label);

	memcpy(&before, &attr, sizeof attr);
	errno = EDOM;
	int result = modify(&qps[n], &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN | option(line, "mask", 0));
	assert(errno == (result ? result : EDOM));
	assert(!memcmp(&before, &attr, sizeof attr));
	return result;
}

/* The child connects, destroys a queue pair of its parent's and closes the device. */
static void fork_child(void)
{
	pid_t child = fork();
	if (!child)
		_exit(connect_qp(1, "") || destroy(&qps[0]) || close_device(&context));
	int status;
	assert(waitpid(child, &status, 0) == child && !status);
}

static void *connect_many(void *first)
{
	for (size_t n = (size_t)first; n < (size_t)first + EACH; n++) {
		assert(!connect_qp(n, "") && !destroy(&qps[n]) && !connect_qp(n, ""));
		if (n % 10 == 0)
			fork_child();
	}
	return NULL;
}

/* Returns how many connections have a label. */
static int connect_in_threads(void)
{
	pthread_t threads[THREADS];
	for (size_t i = 0; i < THREADS; i++)
		assert(!pthread_create(&threads[i], NULL, connect_many, (void *)(i * EACH)));
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	int labels = 0;
	for (size_t n = 0; n < THREADS * EACH; n++)
		labels += qps[n].handle != 0;
	return labels;
}

static volatile sig_atomic_t alarms;

static void destroy_in_handler(int signal)
{
	assert(!destroy(&qps[1]));
	alarms++;
}

/* Has a signal handler call a verb at many moments of other calls. Returns whether a signal is left blocked. */
static int connect_under_signals(void)
{
	signal(SIGALRM, destroy_in_handler);
	for (int n = 0; n < 300; n++) {
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + n}, NULL);
		while (alarms == n)
			assert(!connect_qp(0, "label=1") && !destroy(&qps[0]));
	}
	sigset_t blocked;
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	return !sigisemptyset(&blocked);
}

static void destroy_in_child(void)
{
	if (destroy)
		assert(!destroy(&(struct ibv_qp){.context = &context}));
}

/* This runs before the preload's constructor, as those of a program's libraries do. */
static void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, destroy_in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*preinit)(void) = prepare_for_fork;

static void look_up_in_program(void **found, void *handle, const char *name, const char *version)
{
	*found = version ? dlvsym(handle, name, version) : dlsym(handle, name);
}

/* Prints the object in which each of many lookups ends, or for a verb whether it does, and what dlerror says. */
static void look_up_all(typeof(look_up_in_program) *look_up)
{
	void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW), dlopen("libc.so.6", RTLD_NOW)};
	const char *names[][2] = {
		{"getpid"},
		{"linked"},
		{"nothing"},
		{"ibv_modify_qp"},
		{"ibv_query_port"},
		{"ibv_query_port", "IBVERBS_1.1"},
		{"ibv_modify_qp", "IBVERBS_1.0"},
	};
	for (size_t h = 0; h < sizeof handles / sizeof *handles; h++) {
		for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
			void *found;
			Dl_info in = {.dli_fname = ""};
			look_up(&found, handles[h], names[n][0], names[n][1]);
			bool has_error = dlerror();
			dladdr(found, &in);
			bool is_wrapped = is(names[n][0], "ibv_modify_qp") && !names[n][1];
			printf("%zu,%s:%d,%d,%s ", h, names[n][0], found != NULL, has_error,
			       is_wrapped ? "" : in.dli_fname);
		}
	}
}

static void look_up_at_each_stage(void)
{
	assert(!dlvsym(RTLD_DEFAULT, "ibv_modify_qp", "IBVERBS_1.1") && dlerror());
	look_up_all(look_up_in_program);
	typeof(look_up_in_program) *in_plugin = dlsym(dlopen("plugin.so", RTLD_NOW), "look_up_in_plugin");
	look_up_all(look_up_in_program);
	look_up_all(in_plugin);
	dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL);
	look_up_all(look_up_in_program);
	look_up_all(in_plugin);
	printf("\n");
}

static int obey(const char *verb, unsigned n, const char *line)
{
	if (is(verb, "connect"))
		return connect_qp(n, line) ? -1 : (int)qps[n].handle;
	if (is(verb, "modify"))
		return modify(&qps[n], &(struct ibv_qp_attr){.qp_state = option(line, "state", 0)}, IBV_QP_STATE);
	if (is(verb, "destroy")) {
		qps[n].events_completed = option(line, "refuse", 0);
		return destroy(&qps[n]);
	}
	if (is(verb, "close"))
		return close_device(&context);
	if (is(verb, "old"))
		return ((typeof(modify))load("old_modify_qp"))(NULL, NULL, -1);
	if (is(verb, "passed"))
		return (int)(size_t)qps[n].qp_context;
	if (is(verb, "threads"))
		return connect_in_threads();
	if (is(verb, "signals"))
		return connect_under_signals();
	if (is(verb, "exec"))
		return execlp("sh", "sh", "-c", "echo 0; exec cat", NULL);
	if (is(verb, "fork"))
		return fork_child(), 0;
	if (is(verb, "orphan")) { /* the child stays until the input ends */
		if (!fork())
			_exit(getchar());
		return 0;
	}
	assert(is(verb, "closeall"));
	int closed = 0;
	for (int fd = 3; fd < 1024; fd++)
		closed += !close(fd);
	return closed;
}

int main(int argc, char **argv)
{
	way = argv[1];
	if (is(way, "lookups"))
		return look_up_at_each_stage(), 0;
	snprintf(device.ibdev_path, sizeof device.ibdev_path, "%s", argv[2]);
	assert(inet_pton(AF_INET6, argv[3], &destination) == 1);
	load_verbs();
	for (char line[100], verb[20]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		unsigned n = 0;
		sscanf(line, "%19s %u", verb, &n);
		printf("%d\n", obey(verb, n, line));
	}
}
