#pragma once

#include <string>
#include <string_view>

namespace gpusym {

// For the first bytes of a file that no reader took: what it is instead and what to do, to follow "it is".
// Empty if it may be a damaged pprof.
std::string WhatItSeemsToBe(std::string_view head);

// Whether the first bytes hold no control character but tabs and line ends.
bool LooksLikeText(std::string_view head);

}  // namespace gpusym
