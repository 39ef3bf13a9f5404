#pragma once

#include "symbolizer/engine/engine.h"
#include "symbolizer/formats/pprof.h"
#include "tests/support/files.h"

namespace gpusym::testing {

// Each holds the same made-up rows, which tests/e2e/write_fixtures.js lists.
inline std::string AgentFile(std::string_view name) {
  return ReadFile(std::filesystem::path("tests/fixtures/agent") / name);
}

inline const Engine& SmallEngine() {
  static Warnings warnings;
  static const Engine engine({.limits = {.max_decompressed_bytes = 8 << 20}}, warnings);
  return engine;
}

inline Profile PprofIn(std::string_view bytes) {
  const Input input{.bytes = bytes};
  InputStream stream(input, {});
  return ReadPprof(stream);
}

}  // namespace gpusym::testing
