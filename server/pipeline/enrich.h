// From decoded samples to annotated pprof, one for each span of time.
#pragma once

#include <functional>

#include "symbolizer/annotate/annotated_profile.h"
#include "symbolizer/engine/engine.h"
#include "symbolizer/formats/series/timed_profiles.h"

namespace gpusym::server {

struct TimeGrid {
  int64_t span = 0;     // Nanoseconds. Spans start at its multiples.
  int64_t unknown = 0;  // The time of samples that have none.
};

// Annotates once, and visits each span's samples as a profile with that span's start and length. Samples
// without times of their own are one profile, which keeps its time and duration where it has them.
void AnnotateBySpan(const Engine& engine, TimedProfile timed, TimeGrid grid, PprofLayout layout,
                    const std::function<void(const Profile&)>& visit);

// Parca's WriteRaw requests for the series `gpusym`, by second. `now` is the time of samples that have none.
std::vector<std::string> EnrichedRequests(const Engine& engine, std::vector<TimedProfile> profiles,
                                          int64_t now);

}  // namespace gpusym::server
