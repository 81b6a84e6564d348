// Stores three shapes and asks which is nearest to a fourth.
//
//   warpkin-server &
//   warpkin-example [HOST:PORT]
#include <iostream>

#include "warpkin/client.h"

namespace {

absl::Status Run(const warpkin::ClientOptions& options) {
  const absl::StatusOr<warpkin::Client> client = warpkin::Client::Connect(options);
  if (!client.ok()) return client.status();

  const std::vector<warpkin::Series> shapes = {
      {.id = "peak", .values = {{0, 1, 5, 1, 0, 0, 0, 0}}},
      {.id = "ramp", .values = {{0, 1, 2, 3, 4, 5, 6, 7}}},
      {.id = "step", .values = {{0, 0, 0, 0, 5, 5, 5, 5}}},
  };
  const auto written = client->Write(
      "shapes", shapes, {.create = true, .settings = {.comparison = {.window = "25%"}}});
  if (!written.ok()) return written.status();

  const auto answer = client->Search("shapes", {.values = {{0, 0, 0, 2, 10, 2, 0, 0}}}, {.k = 2});
  if (!answer.ok()) return answer.status();
  for (const warpkin::Neighbor& neighbor : answer->neighbors) {
    std::cout << neighbor.id << " at " << neighbor.distance << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  warpkin::ClientOptions options;
  if (argc > 1) options.address = argv[1];
  const absl::Status status = Run(options);
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
