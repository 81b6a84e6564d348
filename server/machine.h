#pragma once

#include <cstddef>
#include <filesystem>

namespace warpkin::server {

// What this process may use.
struct Machine {
  int cores = 1;
  size_t memory_bytes = 0;

  // The least of what the hardware, the affinity mask and the process's control groups allow.
  // /proc and /sys are looked for under `root`.
  static Machine Probe(const std::filesystem::path& root = "/");

  // Leaves room for what the budget does not count, and for the scratch memory beyond it.
  size_t DefaultBudget() const;
};

// Raises the process's limit of open files as far as it may, and returns it.
int RaiseDescriptorLimit();

// How many connections leave the store, backups, reloads and metrics enough of `descriptors`.
int MostConnections(int descriptors);

// How many fit into the memory that the default budget leaves free.
int DefaultConnections(size_t memory_budget);

// Each call has a thread, and by default most threads get a heap whose free memory the others
// cannot use. This keeps the heaps about as few as the threads that compute. Call it before
// starting any.
void ShareHeaps(int threads);

}  // namespace warpkin::server
