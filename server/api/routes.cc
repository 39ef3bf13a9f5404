#include "server/api/routes.h"

#include "server/api/openapi.h"
#include "server/api/page.h"
#include "symbolizer/base/proto_json.h"

namespace gpusym::server {
namespace {

constexpr char kPlainText[] = "text/plain; charset=utf-8";
constexpr char kMetricsText[] = "text/plain; version=0.0.4; charset=utf-8";

std::vector<Route> OperationRoutes(const Api& api) {
  const Services& services = api.services();
  const auto ready = [&api](HttpRequest&) {
    if (const std::string reason = api.NotReady(); !reason.empty())
      Fail(ErrorKind::kUnavailable, "{}", reason);
    return HttpResponse{.content_type = kPlainText, .body = "ready\n"};
  };
  const auto metrics = [&services](HttpRequest&) {
    return HttpResponse{.content_type = kMetricsText, .body = services.metrics.Text()};
  };
  return {
      {.method = "GET",
       .path = "/healthz",
       .summary = "Whether the process is alive",
       .handle = [](HttpRequest&) { return HttpResponse{.content_type = kPlainText, .body = "ok\n"}; },
       .access = Access::kProbe,
       .response_types = {kPlainText}},
      {.method = "GET",
       .path = "/readyz",
       .summary = "Whether to send work here; 503 while shutting down",
       .handle = ready,
       .access = Access::kProbe,
       .response_types = {kPlainText}},
      {.method = "GET",
       .path = "/metrics",
       .summary = "Prometheus metrics",
       .handle = metrics,
       .pool = &services.quick_workers,
       .response_types = {kMetricsText}},
      {.method = "GET",
       .path = "/v1/capabilities",
       .summary = "What this server was started with",
       .handle = [&api](HttpRequest&) { return JsonResponse(api.Capabilities()); },
       .pool = &services.quick_workers,
       .response_message = v1::GetCapabilitiesResponse::descriptor()},
  };
}

}  // namespace

std::vector<Route> AllRoutes(const Api& api) {
  std::vector<Route> routes;
  for (const std::vector<Route>& group : {ReferenceRoutes(api), ProfileRoutes(api), OperationRoutes(api),
                                          api.extension().Routes(), PageRoutes(api.services())}) {
    routes.insert(routes.end(), group.begin(), group.end());
  }
  routes.push_back({.method = "GET",
                    .path = "/openapi.json",
                    .summary = "This description",
                    .pool = &api.services().quick_workers,
                    .access = Access::kPublic,
                    .cache_control = "no-cache",
                    .response_types = {"application/json"}});
  routes.back().handle = [described = routes](HttpRequest&) {
    return HttpResponse{.content_type = "application/json", .body = OpenApiJson(described)};
  };
  return routes;
}

void SetFromQuery(const HttpRequest& request, google::protobuf::Message& message) {
  // The router has refused unknown names, so one that is no field is the route's own.
  for (const auto& [name, value] : request.parameters) SetField(message, name, value);
}

}  // namespace gpusym::server
