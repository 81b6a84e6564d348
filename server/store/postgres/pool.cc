#include "server/store/postgres/pool.h"

#include <algorithm>
#include <random>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::server::postgres {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

Pool::Pool(Address address, std::string name, size_t most, std::chrono::seconds patience)
    : address_(std::move(address)), name_(std::move(name)), most_(most), patience_(patience) {}

absl::StatusOr<Pool::Lease> Pool::Take(const core::Interruption& interruption) {
  const auto usable = [this](Connection& idle) {
    return idle.server() != abandoned_ && idle.IsAlive();
  };
  const core::MutexLock lock(mutex_);
  const int64_t failures_before = failures_;
  while (true) {
    while (!idle_.empty() && !usable(*idle_.back())) idle_.pop_back();
    if (!idle_.empty()) break;
    // A database that refuses further sessions still serves those that it has.
    if (failures_ != failures_before && lent_ == 0) {
      return absl::UnavailableError(last_failure_.message());
    }
    if (!opening_ && lent_ < most_ && steady_clock::now() >= next_attempt_) {
      opening_ = true;
      // libpq tries the next host after a timeout only in a call that cannot be interrupted.
      attempt_ = std::async(std::launch::async, [this] { Open(); });
    }
    changed_.WaitFor(mutex_, milliseconds(20));
    if (interruption) WK_RETURN_IF_ERROR(interruption());
  }
  Lease lease(idle_.back().release(), {this});
  idle_.pop_back();
  ++lent_;
  lease->set_interruption([this, interruption, server = lease->server()] {
    if (server == abandoned_) return absl::UnavailableError("the store has failed over");
    return interruption ? interruption() : absl::OkStatus();
  });
  lease->set_patience(patience_);
  return lease;
}

void Pool::Shrink() {
  const core::MutexLock lock(mutex_);
  if (idle_.size() > 1) idle_.erase(idle_.begin(), idle_.end() - 1);
}

void Pool::Return(Connection* connection) {
  std::unique_ptr<Connection> returned(connection);
  const bool lost = returned->lost();
  const bool reusable = returned->Reset();
  const core::MutexLock lock(mutex_);
  --lent_;
  if (reusable) idle_.push_back(std::move(returned));
  // The others lead to the same host, and each would take as long to find that out.
  if (lost) idle_.clear();
  changed_.Signal();
}

void Pool::Open() {
  absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(address_, name_);
  const core::MutexLock lock(mutex_);
  opening_ = false;
  if (opened.ok()) {
    idle_.push_back(*std::move(opened));
    pause_ = {};
  } else {
    ++failures_;
    last_failure_ = opened.status();
    pause_ = std::clamp(pause_ * 2, milliseconds(50), milliseconds(500));
    // At random, so that the nodes do not all come back at once.
    next_attempt_ = steady_clock::now() + pause_ + milliseconds(std::random_device()()) % pause_;
  }
  changed_.SignalAll();
}

}  // namespace warpkin::server::postgres
