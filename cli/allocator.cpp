// The compiler makes millions of small objects. With mimalloc it is a quarter faster, and stays linear on long
// programs, whose objects the C library's allocator scatters.
#include <mimalloc.h>

#include <new>

// mimalloc's own would abort where memory runs out.
void* operator new(std::size_t bytes) {
  void* memory = mi_malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](std::size_t bytes) { return operator new(bytes); }

void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { mi_free(memory); }
void operator delete[](void* memory) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { mi_free(memory); }
