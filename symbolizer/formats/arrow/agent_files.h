#pragma once

#include "symbolizer/formats/format.h"

namespace gpusym {

// What parca-agent writes in offline mode.
extern const ProfileFormat kPadataFormat;
// The payloads of its write calls, saved alone or one after another.
extern const ProfileFormat kArrowFormat;

}  // namespace gpusym
