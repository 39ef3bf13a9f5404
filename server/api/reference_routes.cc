#include "server/api/routes.h"
#include "symbolizer/base/proto_json.h"
#include "symbolizer/base/text.h"

namespace gpusym::server {
namespace {

HttpResponse AnswerLookup(const Api& api, HttpRequest& request) {
  v1::LookupRequest lookup;
  if (request.method == "POST") {
    DecodeBody(request, api.lookup_limit());
    FromJson(request.body, lookup);
  }
  for (auto& [name, value] : request.parameters) {
    if (name == "name") name = "names";
  }
  SetFromQuery(request, lookup);
  const std::string_view allow_unknown = request.Parameter("allow_unknown");
  if (!allow_unknown.empty() && allow_unknown != "true" && allow_unknown != "false") {
    Fail(ErrorKind::kBadUsage, "allow_unknown is true or false, not \"{}\"", Shortened(allow_unknown, 40));
  }
  const v1::LookupResponse found = api.Lookup(lookup);
  const std::string nothing = NothingFound(found);
  if (nothing.empty() || allow_unknown == "true") return JsonResponse(found);
  v1::ErrorResponse error;
  error.set_error(nothing);
  *error.mutable_unknown() = found.unknown();
  return ErrorJson(404, std::move(error));
}

// `list` takes a Request and returns a Response.
template <typename Request, typename List>
Route ListRoute(const char* path, const char* summary, List list) {
  const auto answer = [list](HttpRequest& http) {
    Request request;
    SetFromQuery(http, request);
    return JsonResponse(list(request));
  };
  return {.method = "GET",
          .path = path,
          .summary = summary,
          .handle = answer,
          .query_message = Request::descriptor(),
          .response_message = std::invoke_result_t<List, Request>::descriptor()};
}

}  // namespace

std::vector<Route> ReferenceRoutes(const Api& api) {
  const Services& services = api.services();
  const Engine& engine = services.engine;
  const auto lookup = [&api](HttpRequest& request) { return AnswerLookup(api, request); };
  const QueryParameter allow_unknown = {"allow_unknown", "\"true\": answer 200 even if no name is known."};
  std::vector<Route> routes = {
      {.method = "GET",
       .path = "/v1/lookup",
       .summary = "Explain instructions and stall reasons; 404 with suggestions if no name is known",
       .handle = lookup,
       .parameters = {{"name", "An opcode, a line of assembly or a stall reason.", true}, allow_unknown},
       .query_message = v1::LookupRequest::descriptor(),
       .response_message = v1::LookupResponse::descriptor()},
      {.method = "POST",
       .path = "/v1/lookup",
       .summary = "The same, for more names than fit in a URL",
       .handle = lookup,
       .max_body = api.lookup_limit(),
       .parameters = {allow_unknown},
       .request_message = v1::LookupRequest::descriptor(),
       .response_message = v1::LookupResponse::descriptor()},
      ListRoute<v1::ListInstructionsRequest>(
          "/v1/instructions", "List instructions",
          [&engine](const auto& request) { return engine.ListInstructions(request); }),
      ListRoute<v1::ListStallReasonsRequest>(
          "/v1/stall-reasons", "List stall reasons",
          [&engine](const auto& request) { return engine.ListStallReasons(request); }),
      ListRoute<v1::ListGpusRequest>("/v1/gpus", "List GPU models",
                                     [&engine](const auto&) { return engine.ListGpus(); }),
  };
  const bool open = services.config.token_file.empty() && services.config.tls_client_ca.empty();
  for (Route& route : routes) {
    route.pool = &services.quick_workers;
    if (route.method == "GET") route.cache_control = open ? "public, max-age=3600" : "private, max-age=3600";
  }
  return routes;
}

}  // namespace gpusym::server
