#pragma once

#include <atomic>
#include <cstddef>

namespace warpkin::core {

// Counts the work that may outlive its caller, and lets one piece of it at a time go on once nobody
// waits for it. Thread-safe.
class BackgroundWork {
 public:
  // One piece of work, which counts while this lives. For one thread at a time.
  class Ticket {
   public:
    explicit Ticket(BackgroundWork& all) : all_(all), others_(all.under_way_.fetch_add(1)) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() {
      if (has_turn_) all_.turn_taken_ = false;
      --all_.under_way_;
    }

    // The pieces that were under way when this one began.
    size_t others() const { return others_; }

    // Whether it may go on unattended. Once it may, the turn is its own to the end.
    bool TakeTurn() {
      if (!has_turn_) has_turn_ = !all_.turn_taken_.exchange(true);
      return has_turn_;
    }

   private:
    BackgroundWork& all_;
    const size_t others_;
    bool has_turn_ = false;
  };

 private:
  std::atomic<size_t> under_way_ = 0;
  std::atomic<bool> turn_taken_ = false;
};

}  // namespace warpkin::core
