#include "server/db/upkeep.h"

#include <spdlog/spdlog.h>

#include <utility>

namespace warpkin::server::db {

void Upkeep::Add(std::string name, Chore chore) {
  const core::MutexLock lock(round_mutex_);
  entries_.push_back({.name = std::move(name), .chore = std::move(chore)});
}

void Upkeep::Start() {
  thread_ = std::thread([this] {
    while (AwaitRound()) RunRound().IgnoreError();
  });
}

void Upkeep::Stop() {
  stopping_ = true;
  Wake();
  if (thread_.joinable()) thread_.join();
}

void Upkeep::Wake() {
  const core::MutexLock lock(mutex_);
  woken_ = true;
  wake_.Signal();
}

absl::Status Upkeep::RunRound() {
  const core::Interruption stop = [this] {
    return stopping_ ? absl::CancelledError("the server is stopping") : absl::OkStatus();
  };
  const core::MutexLock lock(round_mutex_);
  absl::Status first_error;
  for (Entry& entry : entries_) {
    const absl::Status status = entry.chore(stop);
    if (stopping_) return stop();
    if (!status.ok() && !entry.failing) {
      spdlog::warn("cannot {}: {}", entry.name, std::string(status.message()));
    }
    entry.failing = !status.ok();
    first_error.Update(status);
  }
  return first_error;
}

bool Upkeep::AwaitRound() {
  const core::MutexLock lock(mutex_);
  if (!woken_) wake_.WaitFor(mutex_, kPeriod);
  woken_ = false;
  return !stopping_;
}

}  // namespace warpkin::server::db
