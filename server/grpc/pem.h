#pragma once

#include <openssl/pem.h>

#include <memory>
#include <string>

namespace warpkin::server {

// An object of OpenSSL, with the function that frees it.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The result borrows from `text`.
inline Owned<BIO> ReaderOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

}  // namespace warpkin::server
