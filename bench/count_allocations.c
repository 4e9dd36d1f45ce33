// Preloaded into a process, counts its heap allocations in the eight bytes of the file that ALLOCATIONS_FILE names.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

static uint64_t before_start;
static uint64_t* allocations = &before_start;

__attribute__((constructor)) static void share_the_count(void) {
  const int file = open(getenv("ALLOCATIONS_FILE"), O_RDWR);
  allocations = mmap(NULL, sizeof *allocations, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (allocations == MAP_FAILED) abort();
  close(file);
}

static void* counted(void* block) {
  __atomic_add_fetch(allocations, 1, __ATOMIC_RELAXED);
  return block;
}

void* malloc(size_t size) { return counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
void* realloc(void* block, size_t size) { return counted(__libc_realloc(block, size)); }
void* aligned_alloc(size_t alignment, size_t size) { return counted(__libc_memalign(alignment, size)); }

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = aligned_alloc(alignment, size);
  return *block ? 0 : ENOMEM;
}
