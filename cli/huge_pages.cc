// Large tables are read at random, so with small pages much of a run goes to page faults and TLB misses.
// Most distributions give huge pages only to memory that asks for them. Sanitizers bring their own allocator.
#ifdef GPUSYM_HUGE_PAGES

#include <sys/mman.h>

#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  const bool is_large = size >= kHugePage;
  void* const memory = is_large ? std::aligned_alloc(kHugePage, size) : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (is_large) ::madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

#endif
