#pragma once

#include <string>
#include <string_view>

namespace gpusym::server {

// Answers a serialized ServerReflectionRequest, of v1 or v1alpha. The library's own service speaks only
// v1alpha, takes no token, and lists only services that have generated code.
std::string AnswerReflection(std::string_view request);

}  // namespace gpusym::server
