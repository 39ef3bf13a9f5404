#pragma once

#include <vector>

#include "server/api/api.h"

namespace gpusym::server {

// The whole route table: the API, the page, health and metrics, the extension's, and /openapi.json.
std::vector<Route> AllRoutes(const Api& api);

// Sets the message's fields from the query parameters of the same names.
void SetFromQuery(const HttpRequest& request, google::protobuf::Message& message);

std::vector<Route> ReferenceRoutes(const Api& api);  // Lookups and lists.
std::vector<Route> ProfileRoutes(const Api& api);    // Those that take files.

}  // namespace gpusym::server
