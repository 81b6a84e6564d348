// Turns bytes into requests of every type and hands them to the handlers.
#include "tests/server/api/fuzz_requests.h"

#include <array>
#include <chrono>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "absl/strings/match.h"
#include "core/measure/comparison.h"
#include "server/db/catalog.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/api/fake_transport.h"
#include "tests/server/store/files.h"

namespace warpkin::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Fills messages from bytes, mostly with values that get past the first checks.
class Filler {
 public:
  explicit Filler(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  template <class T = uint8_t>
  T Take() {
    T value{};
    const size_t size = std::min(sizeof(T), bytes_.size());
    if (size > 0) std::memcpy(&value, bytes_.data(), size);
    bytes_ = bytes_.subspan(size);
    return value;
  }

  bool empty() const { return bytes_.empty(); }

  void Fill(Message& message, int depth = 0) {
    constexpr int kDeepest = 80;
    for (int i = 0; i < message.GetDescriptor()->field_count() && depth < kDeepest; ++i) {
      const FieldDescriptor* field = message.GetDescriptor()->field(i);
      const int choice = Take();
      int count = choice / 176;
      if (field->is_repeated()) count *= choice % 8;
      if (field->name() == "collection" || field->name() == "commit") count = choice < 250 ? 1 : 0;
      while (count-- > 0) Set(message, field, depth);
    }
  }

 private:
  template <class T>
  T Number() {
    using Limits = std::numeric_limits<T>;
    const std::array<T, 8> edges = {Limits::max(),
                                    Limits::lowest(),
                                    Limits::quiet_NaN(),
                                    Limits::infinity(),
                                    Limits::denorm_min(),
                                    static_cast<T>(-1),
                                    100'000,
                                    4'096};
    const int choice = Take();
    if (choice < 232) return static_cast<T>(choice % 6);
    return choice < 248 ? edges[choice % edges.size()] : Take<T>();
  }

  std::string Text(const FieldDescriptor& field) {
    const int choice = Take();
    if (choice >= 240) {
      std::string text(choice == 255 ? 2'000 : choice - 240, 'x');
      for (size_t i = 0; i < text.size() && i < 16; ++i) text[i] = static_cast<char>(Take() % 128);
      return text;
    }
    std::vector<const char*> pool = {"a", "b", "c", "d"};
    if (absl::EndsWith(field.name(), "collection"))
      pool = {"series", "native", "recordings", "new"};
    if (field.name() == "measure") {
      pool.clear();
      for (const core::Measure measure : core::Measure::All())
        pool.push_back(measure.traits().name);
    }
    if (field.name() == "window") pool = {"0", "1", "50%", "full", "2147483647"};
    return pool[choice % pool.size()];
  }

  void Set(Message& message, const FieldDescriptor* field, int depth) {
    const auto& to = *message.GetReflection();
#define WK_PUT(Type, value) \
  field->is_repeated() ? to.Add##Type(&message, field, value) : to.Set##Type(&message, field, value)
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        return WK_PUT(Int32, Number<int32_t>());
      case FieldDescriptor::CPPTYPE_INT64:
        return WK_PUT(Int64, Number<int64_t>());
      case FieldDescriptor::CPPTYPE_UINT64:
        return WK_PUT(UInt64, Number<uint64_t>());
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return WK_PUT(Double, Number<double>());
      case FieldDescriptor::CPPTYPE_BOOL:
        return WK_PUT(Bool, true);
      case FieldDescriptor::CPPTYPE_ENUM:
        return WK_PUT(EnumValue, Number<int32_t>());
      case FieldDescriptor::CPPTYPE_STRING:
        return WK_PUT(String, Text(*field));
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(field->is_repeated() ? *to.AddMessage(&message, field)
                                         : *to.MutableMessage(&message, field),
                    depth + 1);
      default:
        throw std::logic_error("the API has a new type of field");
    }
  }

  std::span<const uint8_t> bytes_;
};

// Feeds a method its requests, and throws the replies away.
class Feed final : public FakeTransport {
 public:
  Feed(const Method& method, Filler& filler) : streams_(method.streams_requests), filler_(filler) {}

  absl::StatusOr<bool> Read(Message& request, Reserve /*reserve*/) override {
    const FieldDescriptor* commit = request.GetDescriptor()->FindFieldByName("commit");
    if (commit != nullptr && request.GetReflection()->GetBool(request, commit)) return false;
    if (streams_ && filler_.empty()) return false;
    request.Clear();
    filler_.Fill(request);
    return true;
  }

 private:
  const bool streams_;
  Filler& filler_;
};

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

void Write(std::string_view method, Call& call, const std::string& text) {
  FakeTransport transport;
  transport.requests = {text + " commit: true"};
  Require(MethodNamed(method).serve(call, transport));
}

// A catalog that is put back as it was whenever a request has changed it.
class Target {
 public:
  absl::Status Run(Filler& filler) {
    constexpr auto kPatience = std::chrono::milliseconds(200);
    if (Versions() != seeded_) Seed();
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    Call call(
        catalog_,
        [deadline] {
          return std::chrono::steady_clock::now() < deadline ? absl::OkStatus()
                                                             : absl::DeadlineExceededError("");
        },
        false);
    absl::Status status;
    do {
      const Method& method = Methods()[filler.Take() % Methods().size()];
      // Its request is empty, and it would take most of the time.
      if (method.name == std::string_view("Backup")) continue;
      Feed feed(method, filler);
      status = method.serve(call, feed);
    } while (status.ok() && !filler.empty());
    return status;
  }

 private:
  std::vector<db::VersionPtr> Versions() const {
    std::vector<db::VersionPtr> versions;
    for (const db::CollectionPtr& collection : catalog_.List())
      versions.push_back(collection->Current());
    return versions;
  }

  void Seed() {
    for (const db::CollectionPtr& old : catalog_.List())
      Require(catalog_.BeginEdit(old->Describe().name, {}).value()->Drop());
    Call call(catalog_, absl::OkStatus, false);
    const std::string series = R"(
        series { id: "a" label: "a" values: [1, 2, 3] tags { key: "a" value { number: 1 } } }
        series { id: "b" label: "b" values: [3, 1] tags { key: "a" value { text: "a" } } }
        series { id: "c" label: "a" values: [1, 1, 1, 1] }
        series { id: "d" values: [5] })";
    Write("WriteSeries", call, R"(collection: "series" options { create: true })" + series);
    Write("WriteSeries", call,
          R"(collection: "native" options { create: true settings { lengths: LENGTHS_NATIVE } })" +
              series);
    Write("AppendRecordings", call, R"(
        collection: "recordings" options { create: true }
        pieces { id: "a" values: [1, 2, nan, 0, 1, 2, 1] times: [-2, -1, 0, 1, 2, 3, 4] }
        pieces { id: "b" label: "a" values: [3, 3, 3] })");
    seeded_ = Versions();
  }

  TemporaryFolder folder_;
  db::Catalog catalog_{OpenSqliteStore(folder_.path()).value(), 1, size_t{64} << 20};
  std::vector<db::VersionPtr> seeded_ = {nullptr};
};

}  // namespace

absl::Status RunFuzzedRequests(std::span<const uint8_t> bytes) {
  static Target target;
  Filler filler(bytes);
  return target.Run(filler);
}

bool IsOrderly(const absl::Status& status) {
  return !absl::IsInternal(status) && !absl::IsUnknown(status) && !absl::IsDataLoss(status) &&
         !absl::IsUnavailable(status);
}

}  // namespace warpkin::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = warpkin::server::RunFuzzedRequests({data, size});
  if (!warpkin::server::IsOrderly(status)) warpkin::server::Require(status);
  return 0;
}
