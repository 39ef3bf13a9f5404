#pragma once

#include <string>
#include <string_view>

#include "symbolizer/base/error.h"

namespace gpusym::server {

// An exception as a client sees it.
struct Failure {
  int http_status = 500;
  int grpc_code = 13;
  std::string message;
};

// Call it in a catch block. An exception that is not an Error is a bug, and is logged.
Failure CurrentFailure();

// A limit in bytes, and the flag that a refusal names.
struct ByteLimit {
  uint64_t bytes = 0;
  std::string_view flag;

  // Throws kTooLarge beyond the limit. `what` begins the message: "the body".
  void Check(uint64_t size, std::string_view what) const;
};

}  // namespace gpusym::server
