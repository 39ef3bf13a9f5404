#pragma once

#include <string>
#include <string_view>

#include "server/http/route.h"

namespace gpusym::server {

// Undoes percent-encoding, and in a query also "+" for a space. Throws on a broken escape.
std::string UrlDecode(std::string_view text, bool in_query);

// Appends the parameters of "a=1&b=2". Throws on one that the route does not take.
void ParseQuery(std::string_view query, const Route& route, Pairs& parameters);

}  // namespace gpusym::server
