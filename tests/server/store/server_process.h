#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <string>
#include <thread>

#include "tests/server/store/files.h"
#include "warpkin/client.h"

namespace warpkin::server {

// The real server, with its data in `folder`/data or else in `store`.
class ServerProcess {
 public:
  explicit ServerProcess(const std::filesystem::path& folder, const std::string& store = "",
                         const std::string& listen = "127.0.0.1:0")
      : port_file_(folder / "port"), log_file_(folder / "log") {
    std::filesystem::remove(port_file_);
    const char* const flag = store.empty() ? "--data-dir" : "--store";
    const std::string data = store.empty() ? (folder / "data").string() : store;
    FILE* const log = std::fopen(log_file_.c_str(), "we");
    const int log_descriptor = fileno(log);
    id_ = fork();
    if (id_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(log_descriptor, STDOUT_FILENO);
      dup2(log_descriptor, STDERR_FILENO);
      execl(WARPKIN_SERVER_PROGRAM, "warpkin-server", "--listen", listen.c_str(), flag,
            data.c_str(), "--port-file", port_file_.c_str(), nullptr);
      _exit(1);
    }
    std::fclose(log);
  }
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() { Kill(); }

  // Waits until the server serves. If it ends first, the error holds its log.
  absl::StatusOr<Client> Connect() {
    while (ReadFile(port_file_).empty()) {
      if (id_ < 0 || waitpid(id_, nullptr, WNOHANG) == id_) {
        id_ = -1;
        return absl::AbortedError(ReadFile(log_file_));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return Client::Connect({.address = address(), .timeout = std::chrono::seconds(60)});
  }

  // Known once Connect has returned OK.
  std::string address() const {
    return "127.0.0.1:" + std::to_string(std::stoi(ReadFile(port_file_)));
  }

  pid_t id() const { return id_; }

  // The most memory that it has had resident.
  int64_t PeakBytes() const {
    const std::string status = ReadFile("/proc/" + std::to_string(id_) + "/status");
    return std::stoll(status.substr(status.find("VmHWM:") + 6)) << 10;
  }

  // The time that all its threads have run.
  double CpuSeconds() const {
    clockid_t clock = 0;
    timespec time = {};
    clock_getcpuclockid(id_, &clock);
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  // Sends `signal`, and returns the status with which the server ended.
  int End(int signal) {
    int status = 0;
    kill(id_, signal);
    waitpid(std::exchange(id_, -1), &status, 0);
    return status;
  }

  // Whether it was this call that ended the server.
  bool Kill() {
    if (id_ < 0) return false;
    const int status = End(SIGKILL);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  }

 private:
  std::filesystem::path port_file_;
  std::filesystem::path log_file_;
  pid_t id_ = -1;
};

}  // namespace warpkin::server
