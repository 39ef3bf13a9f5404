// Field numbers of pprof's profile.proto.
#pragma once

#include <cstdint>

namespace gpusym::pprof {

namespace profile_field {
enum : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kDropFrames,
  kKeepFrames,
  kTimeNanos,
  kDurationNanos,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType,
  kDocUrl,
};
}

namespace sample_field {
enum : uint32_t { kLocationId = 1, kValue, kLabel };
}

namespace location_field {
enum : uint32_t { kId = 1, kMappingId, kAddress, kLine, kIsFolded };
}

// ValueType, Label, Mapping, Line and Function hold only integers, numbered from 1 in the order that
// their structs in profile.h list them (Mapping and Function after their id).

}  // namespace gpusym::pprof
