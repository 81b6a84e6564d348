#pragma once

#include <cstddef>

namespace warpkin::core {

// A hint from a loop that keeps many small allocations: this thread has just made `bytes` more.
// Left alone, glibc extends a thread's heap with a system call and a page fault for every page.
// With the hint, it takes two calls for about thirty pages.
void GrowHeapAhead(size_t bytes);

}  // namespace warpkin::core
