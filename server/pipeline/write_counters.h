#pragma once

#include "server/runtime/metrics.h"

namespace gpusym::server {

// What both the enricher and the spool count.
struct WriteCounters {
  explicit WriteCounters(Metrics& metrics)
      : rows(metrics.Counter("gpusym_annotated_rows_total",
                             "GPU rows of agents' writes that were annotated.")),
        repeats(
            metrics.Counter("gpusym_repeated_writes_total", "Writes that repeat a recent one, left out.")) {}

  prometheus::Counter& rows;
  prometheus::Counter& repeats;
};

}  // namespace gpusym::server
