#include "server/net/page_server.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace warpkin::server {
namespace {

constexpr size_t kMaxVisits = 16;
constexpr size_t kMaxRequestBytes = 16 << 10;

}  // namespace

PageServer::PageServer(ListeningSockets sockets, std::string path,
                       std::function<std::string()> page)
    : sockets_(std::move(sockets)),
      path_(std::move(path)),
      page_(std::move(page)),
      thread_([this] { Run(); }) {}

void PageServer::Run() {
  std::vector<Visit> visits;
  while (true) {
    std::vector<pollfd> set = sockets_.PollSet();
    const size_t listeners = set.size();
    for (const Visit& visit : visits) {
      const int16_t awaited = visit.reply.empty() ? POLLIN : POLLOUT;
      set.push_back({visit.connection.number(), awaited, 0});
    }
    poll(set.data(), set.size(), -1);
    for (size_t i = 0; i < visits.size(); ++i) {
      if (set[listeners + i].revents != 0 && !Advance(visits[i])) visits[i] = Visit();
    }
    for (size_t i = 0; i < listeners; ++i) {
      if ((set[i].revents & POLLHUP) != 0) return;
      if (set[i].revents != 0) visits.push_back({ListeningSockets::Accept(set[i].fd)});
    }
    std::erase_if(visits, [](const Visit& visit) { return !visit.connection.valid(); });
    while (visits.size() > kMaxVisits) visits.erase(visits.begin());
  }
}

bool PageServer::Advance(Visit& visit) const {
  const int connection = visit.connection.number();
  if (visit.reply.empty()) {
    std::array<char, 4'096> buffer{};
    const ssize_t got = recv(connection, buffer.data(), buffer.size(), 0);
    if (got <= 0) return got < 0 && errno == EAGAIN;
    visit.request.append(buffer.data(), got);
    const bool whole =
        absl::StrContains(visit.request, "\n\r\n") || absl::StrContains(visit.request, "\n\n");
    if (!whole) return visit.request.size() <= kMaxRequestBytes;
    visit.reply = ReplyTo(visit.request);
  }
  const ssize_t sent = send(connection, visit.reply.data() + visit.sent,
                            visit.reply.size() - visit.sent, MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  visit.sent += sent;
  return visit.sent < visit.reply.size();
}

std::string PageServer::ReplyTo(const std::string& request) const {
  const std::pair<std::string, std::string> line =
      absl::StrSplit(request, absl::ByAnyChar(" ?\r\n"));
  const auto& [verb, path] = line;
  const bool found = (verb == "GET" || verb == "HEAD") && (path == path_ || path == path_ + "/");
  const std::string body = found ? page_() : absl::StrCat("There is only GET ", path_, ".\n");
  return absl::StrCat("HTTP/1.1 ", found ? "200 OK" : "404 Not Found",
                      "\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close"
                      "\r\nContent-Length: ",
                      body.size(), "\r\n\r\n", verb == "HEAD" ? "" : body);
}

}  // namespace warpkin::server
