#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "server/store/store.h"

namespace warpkin::server {

MATCHER_P2(Fails, code, text, "") {
  return arg.code() == code && std::string(arg.message()).find(text) != std::string::npos;
}

// Opens one store, which starts empty and keeps its contents from one opening to the next.
using OpenStore = std::function<absl::StatusOr<std::unique_ptr<Store>>()>;

// What every implementation of Store must do. An implementation instantiates it with a function
// that makes a place for a new store.
class StoreContract : public testing::TestWithParam<OpenStore (*)()> {
 protected:
  // Closes the store, if it is open, and opens it again.
  void Open() {
    store.reset();
    store = open().value();
  }

  const OpenStore open = GetParam()();
  std::unique_ptr<Store> store;
};

}  // namespace warpkin::server
