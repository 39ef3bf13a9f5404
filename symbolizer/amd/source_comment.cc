#include "symbolizer/amd/source_comment.h"

#include <algorithm>

#include "symbolizer/base/text.h"

namespace gpusym::amd {

std::vector<SourceFrame> ParseSourceComment(std::string_view comment, std::string_view kernel) {
  constexpr std::string_view kArrow = " -> ";
  std::vector<SourceFrame> chain;
  while (!comment.empty()) {
    const size_t end = std::min(comment.find(kArrow), comment.size());
    std::string_view place = Trim(comment.substr(0, end));
    comment.remove_prefix(std::min(end + kArrow.size(), comment.size()));
    const size_t colon = place.rfind(':');
    const std::string_view last = colon == place.npos ? "" : place.substr(colon + 1);
    const std::optional<uint32_t> line = ParseNumber<uint32_t>(last);
    if (line || last == "?") place = place.substr(0, colon);
    if (place.empty()) continue;
    chain.push_back({line ? fmt::format("{}:{}", BaseName(place), *line) : std::string(BaseName(place)),
                     std::string(place), line.value_or(0)});
  }
  std::ranges::reverse(chain);
  if (!chain.empty()) chain.front().function = kernel;
  return chain;
}

}  // namespace gpusym::amd
