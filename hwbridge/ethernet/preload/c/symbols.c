/* How calls reach the library: by the dynamic linker, or through what dlsym and dlvsym return. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>

#include "preload.h"

/* glibc resolves RTLD_NEXT and RTLD_DEFAULT from the return address, so the wrappers must jump to it, not call it. */
#if !defined(__GLIBC__) || !defined(__OPTIMIZE__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "the library needs glibc, -O2, and x86-64 or arm64, where compilers make tail calls through a pointer"
#endif

#define EXPORT __attribute__((visibility("default")))
#define NOT_INLINED __attribute__((noinline))

/* A sanitizer calls dlsym before its own strcmp works, so lookups of other names call nothing in libc. */
static bool same(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static const void *section(const struct link_map *object, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		Elf64_Addr address = entry->d_un.d_ptr;
		if (entry->d_tag == tag) /* the loader does not relocate a dynamic section that is read-only */
			return (const void *)(address < object->l_addr ? address + object->l_addr : address);
	}
	return NULL;
}

/* Returns the address of an object's symbol, if that is the default version of a function of this name. */
static void *match(const struct link_map *object, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = (const Elf64_Sym *)section(object, DT_SYMTAB) + index;
	const Elf64_Versym *versions = section(object, DT_VERSYM);
	const char *names = section(object, DT_STRTAB);
	bool defined = symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
	bool hidden = versions && (versions[index] & 0x8000);
	if (!defined || hidden || !names || !same(names + symbol->st_name, name))
		return NULL;
	return (void *)(object->l_addr + symbol->st_value);
}

struct gnu_hash {
	uint32_t buckets, first_symbol, bloom_words, bloom_shift;
	uint64_t bloom[]; /* and then the buckets and the chains */
};

static void *by_gnu_hash(const struct link_map *object, const struct gnu_hash *table, const char *name)
{
	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_words);
	const uint32_t *chains = buckets + table->buckets;
	for (uint32_t i = buckets[hash % table->buckets]; i; i++) {
		uint32_t entry = chains[i - table->first_symbol]; /* a hash, whose lowest bit ends the chain */
		void *found = entry >> 1 == hash >> 1 ? match(object, i, name) : NULL;
		if (found || (entry & 1))
			return found;
	}
	return NULL;
}

struct sysv_hash {
	uint32_t buckets, chains, entries[];
};

static void *by_sysv_hash(const struct link_map *object, const struct sysv_hash *table, const char *name)
{
	uint32_t hash = 0;
	for (const char *c = name; *c; c++) {
		hash = hash * 16 + (uint8_t)*c;
		hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
	}
	void *found = NULL;
	for (uint32_t i = table->entries[hash % table->buckets]; i && !found; i = table->entries[table->buckets + i])
		found = match(object, i, name);
	return found;
}

/* Returns a function that an object exports. */
static void *function_in(const struct link_map *object, const char *name)
{
	const struct gnu_hash *gnu = section(object, DT_GNU_HASH);
	if (gnu)
		return gnu->buckets ? by_gnu_hash(object, gnu, name) : NULL;
	const struct sysv_hash *sysv = section(object, DT_HASH);
	return sysv && sysv->buckets ? by_sysv_hash(object, sysv, name) : NULL;
}

/* A search for a function, among the objects that were loaded after this one. */
struct search {
	const char *name;
	bool before_libc;    /* only in other preloads, and in what the program itself links: these stay */
	const char *sibling; /* only in the object that has this function... */
	const void *address; /* ...at this address */
	void *found;
};

static void *run_search(const struct search *s)
{
	const struct link_map *object = _r_debug.r_map;
	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	while (object && (object = object->l_next)) {
		void *found = function_in(object, s->name);
		if (found && (!s->sibling || function_in(object, s->sibling) == s->address))
			return found;
		if (s->before_libc && function_in(object, "gnu_get_libc_version"))
			break;
	}
	return NULL;
}

static int run_search_once(struct dl_phdr_info *info, size_t size, void *data)
{
	(void)info, (void)size;
	struct search *s = data;
	s->found = run_search(s);
	return 1;
}

/* Searches under dl_iterate_phdr, which keeps dlclose out. A child of fork must not inherit its lock. */
static void *find(struct search s)
{
	lock();
	dl_iterate_phdr(run_search_once, &s);
	unlock();
	return s.found;
}

/*
 * Returns the function that a linked call was meant for. RTLD_NEXT would miss a libibverbs that came with a plugin
 * under RTLD_LOCAL. Python wheels bring copies of their own, and a context has the ibv_query_port of its copy.
 */
static void *meant(const char *name, const struct context *context)
{
	void *found = run_search(&(struct search){.name = name, .before_libc = true});
	if (!found && context)
		found = find(
			(struct search){.name = name, .sibling = "ibv_query_port", .address = context->query_port});
	return found ? found : find((struct search){.name = name});
}

/* With one @, these are hidden from dlsym and from programs of the IBVERBS_1.0 ABI, whose structs differ. */
__asm__(".symver linked_modify_qp, ibv_modify_qp@IBVERBS_1.1");
__asm__(".symver linked_destroy_qp, ibv_destroy_qp@IBVERBS_1.1");
__asm__(".symver linked_close_device, ibv_close_device@IBVERBS_1.1");
__asm__(".symver linked_copy_qp_attr, ibv_copy_qp_attr_from_kern@IBVERBS_1.0");

EXPORT int linked_modify_qp(struct qp *qp, struct qp_attr *attr, int mask)
{
	modify_fn *real = meant("ibv_modify_qp", qp->context);
	return real ? modify_qp(real, qp, attr, mask) : ENOSYS;
}

EXPORT int linked_destroy_qp(struct qp *qp)
{
	destroy_fn *real = meant("ibv_destroy_qp", qp->context);
	return real ? destroy_qp(real, qp) : ENOSYS;
}

EXPORT int linked_close_device(struct context *context)
{
	close_fn *real = meant("ibv_close_device", context);
	return real ? close_device(real, context) : -1;
}

/* librdmacm takes the kernel's attributes through this, for its own queue pairs and for rdma_init_qp_attr. */
EXPORT void linked_copy_qp_attr(struct qp_attr *attr, void *from_kernel)
{
	void (*real)(struct qp_attr *, void *) = meant("ibv_copy_qp_attr_from_kern", NULL);
	if (!real)
		return;
	real(attr, from_kernel);
	note_kernel_label(attr);
}

/* What dlsym and dlvsym found, and the wrappers that they returned instead. */
static void *_Atomic real_modify_qp, *_Atomic real_destroy_qp, *_Atomic real_close_device;

static int loaded_modify_qp(struct qp *qp, struct qp_attr *attr, int mask)
{
	return modify_qp(real_modify_qp, qp, attr, mask);
}

static int loaded_destroy_qp(struct qp *qp)
{
	return destroy_qp(real_destroy_qp, qp);
}

static int loaded_close_device(struct context *context)
{
	return close_device(real_close_device, context);
}

static const struct verb {
	const char *name;
	void *linked, *loaded;
	void *_Atomic *real;
} verbs[] = {
	{"ibv_modify_qp", linked_modify_qp, loaded_modify_qp, &real_modify_qp},
	{"ibv_destroy_qp", linked_destroy_qp, loaded_destroy_qp, &real_destroy_qp},
	{"ibv_close_device", linked_close_device, loaded_close_device, &real_close_device},
};

static void *(*_Atomic next_dlsym)(void *, const char *);
static void *(*_Atomic next_dlvsym)(void *, const char *, const char *);

/*
 * This needs no lock, since the search ends among the objects that came with the program, which stay.
 * Before glibc 2.34, a program that refers to dlsym only weakly may have none.
 */
static NOT_INLINED bool find_next_lookups(void)
{
	if (next_dlsym)
		return true;
	next_dlvsym = run_search(&(struct search){.name = "dlvsym"});
	next_dlsym = run_search(&(struct search){.name = "dlsym"});
	return next_dlsym;
}

static void *look_up(void *handle, const char *name, const char *version)
{
	void *volatile found = version ? next_dlvsym(handle, name, version) : next_dlsym(handle, name);
	return found; /* no tail call: RTLD_NEXT is to start from this library */
}

/* Returns the verb that a lookup is for, unless the answer depends on who asks. */
static NOT_INLINED const struct verb *verb_for(void *handle, const char *name, const char *version)
{
	const struct verb *verb = NULL;
	for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
		if (same(name, verbs[i].name) && (!version || same(version, "IBVERBS_1.1")))
			verb = &verbs[i];
	if (!verb || (handle != RTLD_NEXT && handle != RTLD_DEFAULT))
		return verb;
	bool is_global = handle == RTLD_DEFAULT && look_up(RTLD_NEXT, name, version);
	return is_global || !find((struct search){.name = name}) ? verb : NULL;
}

static bool is_loaded(const struct verb *verb, const void *function)
{
	return function && find((struct search){.name = verb->name, .sibling = verb->name, .address = function});
}

/* A wrapper stands for one function at a time, so a second copy of libibverbs is returned as it is. */
static NOT_INLINED void *wrap(const struct verb *verb, void *handle, const char *version)
{
	void *found = look_up(handle, verb->name, version);
	if (found == verb->linked) {
		found = look_up(RTLD_NEXT, verb->name, version);
		if (!found) /* in an old glibc, RTLD_NEXT fails with nothing for dlerror */
			return look_up(handle, verb->name, "NONE");
	}
	if (!is_loaded(verb, found))
		return found;
	void *before = *verb->real;
	if (!is_loaded(verb, before))
		atomic_compare_exchange_strong(verb->real, &before, found);
	return *verb->real == found ? verb->loaded : found;
}

EXPORT void *dlsym(void *handle, const char *name)
{
	if (!find_next_lookups())
		return NULL;
	const struct verb *verb = verb_for(handle, name, NULL);
	if (verb)
		return wrap(verb, handle, NULL);
	return next_dlsym(handle, name);
}

EXPORT void *dlvsym(void *handle, const char *name, const char *version)
{
	if (!find_next_lookups())
		return NULL;
	const struct verb *verb = verb_for(handle, name, version);
	if (verb)
		return wrap(verb, handle, version);
	return next_dlvsym(handle, name, version);
}

/* AddressSanitizer ends a program in which any library comes before its own, lest that one replace malloc. */
EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
