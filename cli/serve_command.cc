#include <csignal>

#include "cli/command.h"
#include "cli/serve_settings.h"
#include "server/http/probe.h"
#include "server/serve/serve.h"
#include "server/sidecar/sidecar.h"

namespace gpusym::cli {
namespace {

struct ServeArguments {
  server::ServerConfig server;
  EngineConfig engine;
  std::unique_ptr<server::Extension> extension = server::MakeSidecar();
  bool health_check = false;
};

int RunServe(CLI::App& app, ServeArguments& arguments) {
  ApplyEnvironmentAndConfigFile(app);
  std::signal(SIGPIPE, SIG_IGN);  // A peer that vanishes is an error to handle.
  if (arguments.health_check) {
    server::ProbeReadiness(arguments.server);
  } else {
    server::Serve(arguments.server, std::move(arguments.engine), *arguments.extension);
  }
  return 0;
}

}  // namespace

Command AddServeCommand(CLI::App& parent) {
  CLI::App* const app = parent.add_subcommand("serve", "Serve the page, the HTTP API and the gRPC API");
  const auto arguments = std::make_shared<ServeArguments>();
  app->add_option("--config")
      ->description("Read settings from a TOML file: `data-dir = \"/srv/gpusym\"`")
      ->type_name("FILE");
  app->add_flag("--health-check", arguments->health_check,
                "Ask the running server if it is ready, and exit 0 or 1")
      ->configurable(false);
  AddServerFlags(*app, server::Flags(arguments->server), "Server");
  AddServerFlags(*app, arguments->extension->Flags(), "Parca and the spool");
  AddEngineFlags(*app, arguments->engine);
  app->footer(R"(Every flag is also a variable, such as GPUSYM_DATA_DIR, and a key of the config file.
A flag wins over the variable, and the variable over the file.

Examples:
  gpusym serve --binary build/
  curl --data-binary @gpu.pb.gz 'localhost:7080/v1/report?format=text'
  gpusym serve --http :7080 --grpc :7081 --token-file token --parca parca:7070 --data-dir /srv/gpusym)");
  return {app, [app, arguments] { return RunServe(*app, *arguments); }};
}

}  // namespace gpusym::cli
