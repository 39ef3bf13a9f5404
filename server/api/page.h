#pragma once

#include <string_view>
#include <vector>

#include "server/api/extension.h"

namespace gpusym::server {

// The embedded page's files, and /v1/example.
std::vector<Route> PageRoutes(const Services& services);

// Empty if the build has none.
std::string_view ExampleProfile();

}  // namespace gpusym::server
