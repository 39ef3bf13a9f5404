#pragma once

#include <string>
#include <string_view>

#include "server/http/route.h"

namespace gpusym::server {

// A response ready to send, which many connections may share.
struct WireResponse {
  int status = 200;
  std::string head;  // The status line and the headers that do not depend on the connection.
  std::string body;
  std::string etag;
};

struct WireOptions {
  bool gzip = false;               // The client accepts it.
  std::string_view cache_control;  // If set, a 200 gets it and an ETag.
};

WireResponse ToWire(HttpResponse response, const WireOptions& options = {});

bool AcceptsGzip(std::string_view accept_encoding);

}  // namespace gpusym::server
