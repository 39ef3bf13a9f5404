#include "cli/parca_query.h"

#include "cli/serve_settings.h"
#include "server/sidecar/query.h"

namespace gpusym::cli {

void ParcaQuery::AddFlags(CLI::App& app, v1::Options& options) {
  const std::string group = "From Parca";
  CLI::Option* const query =
      app.add_option("--query", *options.mutable_query(), "Fetch the merged profile of a Parca selector")
          ->type_name("SELECTOR")
          ->group(group);
  app.add_option("--from", *options.mutable_from(),
                 "An RFC 3339 time, or how long ago (default: 15m before --to)")
      ->type_name("TIME")
      ->needs(query)
      ->group(group);
  app.add_option("--to", *options.mutable_to(), "Likewise (default: now)")
      ->type_name("TIME")
      ->needs(query)
      ->group(group);
  AddServerFlags(app, Flags(parca_), group);
  query->needs(app.get_option("--parca")->needs(query));
}

std::vector<Input> ParcaQuery::AddTo(Inputs files, const v1::Options& options, const EngineConfig& config) {
  std::vector<Input> inputs(files.begin(), files.end());
  if (!options.query().empty()) {
    fetched_ = server::QueryParca(parca_, options, config);
    inputs.push_back({"Parca's answer", fetched_});
  }
  return inputs;
}

}  // namespace gpusym::cli
