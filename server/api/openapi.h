#pragma once

#include <string>
#include <vector>

#include "server/http/route.h"

namespace gpusym::server {

// An OpenAPI 3.0 document of the routes. Schemas and their descriptions come from the .proto files.
std::string OpenApiJson(const std::vector<Route>& routes);

}  // namespace gpusym::server
