#include "server/http/query.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <boost/url/pct_string_view.hpp>

#include "symbolizer/base/text.h"

namespace gpusym::server {
namespace {

bool Takes(const Route& route, const std::string& name) {
  if (std::ranges::count(route.parameters, name, &QueryParameter::name) > 0) return true;
  const google::protobuf::Descriptor* message = route.query_message;
  return message != nullptr &&
         (message->FindFieldByName(name) != nullptr || message->FindFieldByCamelcaseName(name) != nullptr);
}

[[noreturn]] void RejectParameter(const Route& route, std::string_view name) {
  std::vector<std::string> known(route.parameters.size());
  std::ranges::transform(route.parameters, known.begin(), &QueryParameter::name);
  for (int i = 0; route.query_message != nullptr && i < route.query_message->field_count(); ++i) {
    known.push_back(route.query_message->field(i)->name());
  }
  Fail(ErrorKind::kBadUsage, "unknown query parameter \"{}\": {} takes {}", Shortened(name, 60), route.path,
       known.empty() ? "none" : Listed(known, known.size()));
}

}  // namespace

std::string UrlDecode(std::string_view text, bool in_query) {
  const auto encoded = boost::urls::make_pct_string_view({text.data(), text.size()});
  if (!encoded) BadInput("\"{}\" in the URL has a broken escape: write % as %25", Shortened(text, 60));
  boost::urls::encoding_opts options;
  options.space_as_plus = in_query;
  return encoded->decode(options);
}

// Boost.URL's own query parser would refuse the | [ ] ^ of patterns, which browsers send unescaped.
void ParseQuery(std::string_view query, const Route& route, Pairs& parameters) {
  for (const std::string_view item : Split(query, '&')) {
    if (item.empty()) continue;
    const size_t equals = item.find('=');
    std::string name = UrlDecode(item.substr(0, equals), true);
    if (!Takes(route, name)) RejectParameter(route, name);
    const std::string_view value = equals == std::string_view::npos ? "" : item.substr(equals + 1);
    parameters.emplace_back(std::move(name), UrlDecode(value, true));
  }
}

}  // namespace gpusym::server
