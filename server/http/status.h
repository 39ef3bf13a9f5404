#pragma once

#include <string_view>

namespace gpusym::server {

// "Not Found" for 404. It is Beast's table, and so is defined in transport/.
std::string_view ReasonPhrase(int status);

}  // namespace gpusym::server
