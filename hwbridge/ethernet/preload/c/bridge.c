/*
 * What the library tells the bridge, and what it asks. ../table.go and ../server.go have the same layouts.
 *
 * The process keeps a table of its connections in a file beside the bridge's socket, and the bridge follows the file.
 * So telling never waits, and a bridge that was away finds the truth when it returns. The file is locked for as long
 * as the process runs this program. The socket is only for asking.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "preload.h"

#ifndef F_OFD_SETLK
#define F_OFD_SETLK 37 /* older headers lack it */
#endif

#define DEFAULT_SOCKET "/run/fabricctl/roce/socket"
#define TABLE_NAME "XXXXXX"

enum { MAGIC = 0x31436f52, MAX_CONNECTIONS = 8192, OVERFLOW_UID = 65534 };

/* In milliseconds. */
enum {
	WAIT = 1000,	    /* for one answer */
	SLOW = 100,	    /* an answer that takes longer counts towards... */
	SLOW_TOTAL = 10000, /* ...this much in the time of one pause */
	PAUSE = 60000,	    /* without asking, after either ran out */
};

struct record {
	uint64_t serial; /* 0 in a free slot */
	struct gid from, to;
	uint32_t label, connected;
};

struct request {
	uint32_t magic, slot;
	uint64_t serial;
	char table[8];
};

struct answer {
	uint32_t magic, label; /* 0 to go ahead unchanged */
	uint64_t serial;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards all that follows */

static struct {
	struct {
		uint64_t magic;
		char job[72], program[64];
	} header;
	struct record records[MAX_CONNECTIONS];
} table;

static struct {
	const void *qp, *context;
} owners[MAX_CONNECTIONS];

static struct {
	pid_t pid;
	unsigned slots; /* that were ever used */
	struct sockaddr_un bridge;
	char path[sizeof(struct sockaddr_un) + sizeof ".tables/" TABLE_NAME];
	void *mapping; /* holds the file's lock */
	bool saved;    /* the file equals the table */
} process;

_Atomic uint64_t last_serial;
static int64_t paused_until, slow_since, slow_total, counted_until;
static sigset_t callers_signals;
static THREAD_LOCAL unsigned lock_depth;

/* A signal handler may call a verb, exit or fork, so it waits. A fork handler may call a verb, so the lock nests. */
void lock(void)
{
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before); /* this thread's, in Linux */
	if (lock_depth++)
		return;
	pthread_mutex_lock(&mutex);
	callers_signals = before;
}

void unlock(void)
{
	if (--lock_depth)
		return;
	sigset_t before = callers_signals;
	pthread_mutex_unlock(&mutex);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void unlock_in_child(void)
{
	process.pid = 0; /* in a new pid namespace, the child may have its parent's pid */
	unlock();
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
	pthread_atfork(lock, unlock, unlock_in_child);
}

/* A child starts with no connections, so nothing that it does ends its parent's. */
static void lock_own_table(void)
{
	lock();
	if (process.pid != getpid()) {
		memset(&process, 0, sizeof process);
		process.pid = getpid();
	}
}

/* Reads a file's first line. */
bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length] = 0;
	text[strcspn(text, "\n")] = 0;
	return true;
}

/* The bridge must be root's or the user's own. A rootless container shows the host's root as the overflow uid. */
static bool is_trusted(uid_t uid)
{
	char map[64];
	if (uid == OVERFLOW_UID && read_text("/proc/self/uid_map", map, sizeof map) && !strstr(map, "4294967295"))
		return true;
	return uid == 0 || uid == geteuid();
}

static const char *setting(const char *name, const char *otherwise)
{
	const char *value = secure_getenv(name);
	return value && *value ? value : otherwise;
}

static bool find_bridge(void)
{
	const char *path = setting("FABRICCTL_ROCE_SOCKET", DEFAULT_SOCKET);
	if (strlen(path) >= sizeof process.bridge.sun_path)
		return false;
	process.bridge.sun_family = AF_UNIX;
	strcpy(process.bridge.sun_path, path);
	snprintf(process.path, sizeof process.path, "%s.tables", path);
	struct stat folder; /* stat() is new in glibc 2.33 */
	return !syscall(SYS_newfstatat, AT_FDCWD, process.path, &folder, 0) && is_trusted(folder.st_uid);
}

/*
 * The lock belongs to the open file, which a mapping keeps open with no descriptor. It so outlives a close of all
 * descriptors, is not passed to a child, and ends with exec or with the process, in whatever pid namespace.
 */
static int create_file(void)
{
	if (process.mapping)
		munmap(process.mapping, 1);
	process.mapping = NULL;
	if (!find_bridge())
		return -1;
	strcat(process.path, "/" TABLE_NAME);
	int fd = mkostemp(process.path, O_CLOEXEC);
	if (fd < 0)
		return -1;
	struct flock whole = {.l_type = F_WRLCK};
	void *mapping = MAP_FAILED;
	if (!fcntl(fd, F_OFD_SETLK, &whole) && !fchmod(fd, 0644))
		mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
	if (mapping == MAP_FAILED) {
		unlink(process.path);
		close(fd);
		return -1;
	}
	madvise(mapping, 1, MADV_DONTFORK);
	process.mapping = mapping;

	table.header.magic = MAGIC;
	snprintf(table.header.job, sizeof table.header.job, "%s",
		 setting("FABRICCTL_JOB", setting("SLURM_JOB_ID", "")));
	snprintf(table.header.program, sizeof table.header.program, "%s", program_invocation_short_name);
	return fd;
}

/* Writes one record, or the whole table if the file is new or missed a write. */
static void save(unsigned slot)
{
	bool whole = !process.saved;
	process.saved = false;
	size_t size = sizeof table.header + process.slots * sizeof(struct record);
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size) /* the write would raise SIGXFSZ */
		return;
	int fd = process.mapping ? open(process.path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
	if (fd < 0 && (!process.mapping || errno == ENOENT)) {
		fd = create_file();
		whole = true;
	}
	if (fd < 0)
		return;
	size_t offset = whole ? 0 : sizeof table.header + slot * sizeof(struct record);
	size_t length = whole ? size : sizeof(struct record);
	process.saved = pwrite(fd, (char *)&table + offset, length, (off_t)offset) == (ssize_t)length;
	close(fd);
}

bool add_connection(struct connection *c, const struct qp *qp, struct gid from, struct gid to)
{
	lock_own_table();
	unsigned slot = 0;
	while (slot < process.slots && table.records[slot].serial)
		slot++;
	if (slot < MAX_CONNECTIONS) {
		if (slot == process.slots)
			process.slots++;
		*c = (struct connection){++last_serial, slot};
		table.records[slot] = (struct record){.serial = c->serial, .from = from, .to = to};
		owners[slot].qp = qp;
		owners[slot].context = qp->context;
		save(slot);
	}
	unlock();
	return slot < MAX_CONNECTIONS;
}

void confirm_connection(struct connection c, uint32_t label)
{
	lock_own_table();
	if (c.slot < process.slots && table.records[c.slot].serial == c.serial) {
		table.records[c.slot].label = label;
		table.records[c.slot].connected = true;
		save(c.slot);
	}
	unlock();
}

void remove_connections(const void *qp_or_context, uint64_t first, uint64_t last)
{
	lock_own_table();
	for (unsigned slot = 0; slot < process.slots; slot++) {
		bool is_owner = owners[slot].qp == qp_or_context || owners[slot].context == qp_or_context;
		if (is_owner && table.records[slot].serial >= first && table.records[slot].serial <= last) {
			table.records[slot] = (struct record){0};
			save(slot);
		}
	}
	unlock();
}

static int64_t now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

static bool readable_by(int64_t deadline, int fd)
{
	for (int64_t left; (left = deadline - now()) > 0;) {
		int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left);
		if (ready >= 0 || errno != EINTR)
			return ready > 0;
	}
	return false;
}

static uint32_t exchange(int fd, const struct sockaddr_un *bridge, const struct request *request, int64_t deadline)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	if (connect(fd, (const void *)bridge, sizeof *bridge) || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return 0;
	if (!is_trusted(peer.uid) || send(fd, request, sizeof *request, MSG_NOSIGNAL) < 0)
		return 0;
	struct answer answer;
	if (!readable_by(deadline, fd) || recv(fd, &answer, sizeof answer, MSG_TRUNC) != sizeof answer)
		return 0;
	bool is_valid = answer.magic == MAGIC && answer.serial == request->serial && answer.label <= FLOW_LABEL_MASK;
	return is_valid ? answer.label : 0;
}

/* A program may open thousands of connections in a row, and must not wait for a slow bridge at each. */
static void count_wait(int64_t start, int64_t end, bool got_label)
{
	if (end - start <= SLOW)
		return;
	lock();
	if (start - slow_since > PAUSE) {
		slow_since = start;
		slow_total = 0;
	}
	if (end > counted_until) { /* threads that wait side by side lose that time once */
		slow_total += end - (start > counted_until ? start : counted_until);
		counted_until = end;
	}
	if (slow_total > SLOW_TOTAL || (!got_label && end - start > WAIT / 2))
		paused_until = end + PAUSE;
	unlock();
}

/* Returns the label that the bridge chose, or 0. */
uint32_t ask_label(struct connection c)
{
	struct request request = {.magic = MAGIC, .slot = c.slot, .serial = c.serial};
	int64_t start = now();
	lock();
	struct sockaddr_un bridge = process.bridge;
	bool can_ask = process.saved && start >= paused_until;
	if (can_ask)
		memcpy(request.table, process.path + strlen(process.path) - strlen(TABLE_NAME), sizeof TABLE_NAME);
	unlock();

	int fd = can_ask ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1;
	if (fd < 0)
		return 0;
	uint32_t label = exchange(fd, &bridge, &request, start + WAIT);
	close(fd);
	count_wait(start, now(), label);
	return label;
}
