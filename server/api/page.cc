#include "server/api/page.h"

#include "symbolizer/base/embedded.h"

namespace gpusym::server {
namespace {

constexpr char kPagePolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

std::string TypeOfFile(std::string_view name) {
  constexpr std::pair<std::string_view, const char*> kTypes[] = {{".html", "text/html; charset=utf-8"},
                                                                 {".js", "text/javascript; charset=utf-8"},
                                                                 {".css", "text/css; charset=utf-8"},
                                                                 {".txt", "text/plain; charset=utf-8"},
                                                                 {".cu", "text/plain; charset=utf-8"}};
  for (const auto& [extension, type] : kTypes) {
    if (name.ends_with(extension)) return type;
  }
  return "application/octet-stream";
}

Route FileRoute(std::string path, const EmbeddedFile& file, WorkerPool& pool) {
  const auto serve = [file](HttpRequest&) {
    return HttpResponse{
        .content_type = TypeOfFile(file.name),
        .body = std::string(file.bytes),
        .headers = {{"Content-Security-Policy", kPagePolicy}, {"Referrer-Policy", "no-referrer"}}};
  };
  return {.method = "GET",
          .path = std::move(path),
          .summary = fmt::format("The page's {}", file.name),
          .handle = serve,
          .pool = &pool,
          .access = Access::kPublic,
          .cache_control = "no-cache",  // The names stay the same from one release to the next.
          .response_types = {TypeOfFile(file.name)}};
}

// The binaries are added here and not at start-up, so that a server whose users never open the example
// cannot match their kernels to it by name.
HttpResponse OpenExample(const Engine& engine) {
  for (const EmbeddedFile& file : WebFiles()) {
    if (file.name.starts_with("example/") && file.name.ends_with(".cubin")) engine.AddBinary(file.bytes, "");
  }
  return {.content_type = "application/octet-stream", .body = std::string(ExampleProfile())};
}

}  // namespace

std::vector<Route> PageRoutes(const Services& services) {
  std::vector<Route> routes;
  for (const EmbeddedFile& file : WebFiles()) {
    if (file.name == "index.html") routes.push_back(FileRoute("/", file, services.quick_workers));
    routes.push_back(FileRoute(fmt::format("/{}", file.name), file, services.quick_workers));
  }
  if (!ExampleProfile().empty()) {
    routes.push_back(
        {.method = "GET",
         .path = "/v1/example",
         .summary = "A synthetic example profile. Fetching it makes its binary known to the server",
         .handle = [&engine = services.engine](HttpRequest&) { return OpenExample(engine); },
         .pool = &services.quick_workers,
         .response_types = {"application/octet-stream"}});
  }
  return routes;
}

std::string_view ExampleProfile() {
  for (const EmbeddedFile& file : WebFiles()) {
    if (file.name == "example/profile.pb.gz") return file.bytes;
  }
  return {};
}

}  // namespace gpusym::server
