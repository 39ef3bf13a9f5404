// Fetching a merged profile from Parca.
#pragma once

#include "server/sidecar/parca_options.h"
#include "symbolizer/engine/engine.h"

namespace gpusym::server {

class Parca;

// In milliseconds since 1970.
struct TimeRange {
  int64_t from = 0;
  int64_t to = 0;
};
// The options' `to`, else now; their `from`, else 15 minutes before that.
TimeRange RangeOf(const v1::Options& options);

// The pprof for the options' `query` and range, with the labels that annotating it needs.
std::string QueryParca(const Parca& parca, const v1::Options& options, const EngineConfig& config);
// The same over a connection of its own.
std::string QueryParca(const ParcaOptions& parca, const v1::Options& options, const EngineConfig& config);

}  // namespace gpusym::server
