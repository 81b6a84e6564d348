#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "core/base/mutex.h"

namespace warpkin::server {

// The server's TLS certificate chain and private key, which may change while it runs. Thread-safe.
class Certificate {
 public:
  Certificate(std::string chain_file, std::string key_file)
      : chain_file_(std::move(chain_file)), key_file_(std::move(key_file)) {}

  // Reads the files, for the connections from now on. An error changes nothing.
  absl::Status Load();

  // Call it after a Load, and once. This must outlive the server that gets them.
  std::shared_ptr<grpc::ServerCredentials> Credentials();

 private:
  friend struct CertificateFetcher;

  const std::string chain_file_;
  const std::string key_file_;
  core::Mutex mutex_;
  std::string chain_ ABSL_GUARDED_BY(mutex_);
  std::string key_ ABSL_GUARDED_BY(mutex_);
  bool fetched_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace warpkin::server
