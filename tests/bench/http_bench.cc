// Calls over one kept-alive HTTP connection: a search beside the same over gRPC, and outlines.
//   http_bench [SERIES [POINTS]]
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/stopwatch.h"
#include "proto/transport.h"
#include "tests/server/local_server.h"
#include "tests/server/store/server_process.h"

namespace warpkin {
namespace {

// Just enough of a client for whole replies.
class HttpClient {
 public:
  explicit HttpClient(int port) {
    const sockaddr_in peer{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&peer), sizeof(peer)) != 0) {
      throw std::runtime_error("cannot connect");
    }
  }
  ~HttpClient() { close(socket_); }

  std::string Call(const char* method, const std::string& body) {
    const std::string request = absl::StrCat(
        "POST /v1/", method, " HTTP/1.1\r\nHost: localhost\r\n",
        "Content-Type: application/json\r\nContent-Length: ", body.size(), "\r\n\r\n", body);
    send(socket_, request.data(), request.size(), 0);
    std::string reply;
    while (!reply.ends_with("}\n")) {
      const ssize_t got = recv(socket_, room_.data(), room_.size(), 0);
      if (got <= 0) throw std::runtime_error("the connection has ended");
      reply.append(room_.data(), got);
    }
    if (!reply.starts_with("HTTP/1.1 200")) throw std::runtime_error(reply);
    return reply;
  }

 private:
  const int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  std::vector<char> room_ = std::vector<char>(1 << 16);
};

std::string SearchFor(const std::vector<double>& values) {
  std::string body = R"({"collection":"walks","options":{"k":1},"query":{"values":[)";
  for (const double value : values) {
    std::array<char, 32> text{};
    body.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
    body += ',';
  }
  body.back() = ']';
  return body + "}}";
}

double Median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// The two take turns at going first, so that neither gains more from the other's warm caches.
void CompareSearches(const Client& client, HttpClient& http, int count, int length) {
  constexpr int kQueries = 2'000;
  client.Write("walks", Walks(count, length), {.create = true}).value();
  std::array<std::vector<double>, 2> times;
  for (int i = 0; i < kQueries; ++i) {
    const std::vector<double> values = Walk(length, count + i);
    std::array<std::string, 2> found;
    for (const int way : {i % 2, 1 - i % 2}) {
      const Stopwatch stopwatch;
      found[way] = way == 0
                       ? client.Search("walks", {.values = {values}}, {.k = 1})->neighbors[0].id
                       : http.Call("Search", SearchFor(values));
      times[way].push_back(1e6 * stopwatch.Seconds());
    }
    if (found[1].find(R"("id":")" + found[0] + '"') == std::string::npos) {
      throw std::runtime_error("the answers differ");
    }
  }
  std::printf("1-NN among %d x %d, median: gRPC %.0f us, HTTP %.0f us, ratio %.2f\n", count, length,
              Median(times[0]), Median(times[1]), Median(times[1]) / Median(times[0]));
  client.DropCollection("walks").IgnoreError();
}

void TimeOutlines(const Client& client, HttpClient& http, int64_t points) {
  constexpr int kStep = 1'000'000;
  const std::vector<double> walk = Walk(kStep, 1);
  for (int64_t start = 0; start < points; start += kStep) {
    const RecordingPiece piece{.id = "r", .start = start, .values = {walk}};
    client.Append("long", piece, {.create = true}).value();
  }
  for (int64_t length = points; length >= 10'000; length /= 10) {
    double worst = 0;
    for (int i = 0; i < 20; ++i) {
      const Stopwatch stopwatch;
      http.Call("Outline", absl::StrCat(R"({"collection":"long","id":"r","pixels":2000,"start":)",
                                        (points - length) * i / 19, R"(,"length":)", length, "}"));
      worst = std::max(worst, 1e3 * stopwatch.Seconds());
    }
    std::printf("outline of %.0e points in 2,000 pixels, slowest of 20: %.1f ms\n",
                static_cast<double>(length), worst);
  }
}

void Run(int series, int64_t points) {
  transport::TurnOffDeadlockDetection();
  setenv("WARPKIN_HTTP_LISTEN", "127.0.0.1:0", 1);
  const server::TemporaryFolder folder;
  server::ServerProcess process(folder.path());
  const Client client = process.Connect().value();
  const std::string log = server::ReadFile(folder.path() / "log");
  const std::string mark = "http://127.0.0.1:";
  HttpClient http(std::stoi(log.substr(log.find(mark) + mark.size())));
  for (const int length : {128, 256}) CompareSearches(client, http, series, length);
  TimeOutlines(client, http, points);
}

}  // namespace
}  // namespace warpkin

int main(int argc, char** argv) {
  warpkin::Run(argc > 1 ? std::stoi(argv[1]) : 100'000,
               argc > 2 ? std::stoll(argv[2]) : 100'000'000);
}
