// rocprofv3's CSV or JSON, then optionally a form feed and a kernel trace. Our own pprof must read back with
// the same total.
#include <cstdlib>

#include "symbolizer/base/proto_json.h"
#include "symbolizer/base/text.h"
#include "symbolizer/engine/engine.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpusym;
  static Warnings warnings;
  static const Engine engine({.limits = {.max_decompressed_bytes = 4 << 20}}, warnings);
  std::vector<Input> inputs;
  for (const std::string_view file : Split({reinterpret_cast<const char*>(data), size}, '\f')) {
    if (inputs.size() < 2) inputs.push_back({"fuzz", file});
  }
  v1::Options options;
  v1::ReportResponse report;
  std::string written;
  try {
    report = engine.Report(inputs, options);
    ToJson(report);
    options.set_format("text");
    engine.Report(inputs, options);
    options.set_format("pprof");
    written = engine.Annotate(inputs, options).document();
  } catch (const Error&) {
    return 0;
  }
  const Input again{"output", written};
  if (engine.Report({&again, 1}, {}).total() != report.total()) std::abort();
  return 0;
}
