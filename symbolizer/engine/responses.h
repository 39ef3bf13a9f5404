// What every entry point does before and after its work.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "gpusym/v1/options.pb.h"
#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"

namespace gpusym {

// The options' format, "json" if they name none. One that is not `allowed` is bad usage.
inline std::string_view CheckedFormat(const v1::Options& options,
                                      std::initializer_list<std::string_view> allowed) {
  const std::string_view format = options.format().empty() ? std::string_view("json") : options.format();
  if (std::ranges::find(allowed, format) == allowed.end()) {
    Fail(ErrorKind::kBadUsage, "format must be one of {}, not '{}'", fmt::join(allowed, ", "),
         Shortened(format, 40));
  }
  return format;
}

template <typename Response>
void AttachWarnings(const Warnings& warnings, Response& response) {
  for (const std::string& warning : warnings.all()) response.add_warnings(ValidUtf8(warning));
}

}  // namespace gpusym
