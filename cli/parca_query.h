// --query: a profile fetched from Parca, in place of a file or beside files.
#pragma once

#include "cli/command.h"
#include "server/sidecar/parca_options.h"

namespace gpusym::cli {

class ParcaQuery {
 public:
  void AddFlags(CLI::App& app, v1::Options& options);

  // `files`, then what --query fetches, which lives as long as this object.
  std::vector<Input> AddTo(Inputs files, const v1::Options& options, const EngineConfig& config);

 private:
  server::ParcaOptions parca_;
  std::string fetched_;
};

}  // namespace gpusym::cli
