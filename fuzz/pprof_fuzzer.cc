// A profile in any format through every view. Our own pprof must read back with the same total.
#include <cstdlib>

#include "symbolizer/base/proto_json.h"
#include "symbolizer/engine/engine.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpusym;
  static Warnings warnings;
  static const Engine engine({.limits = {.max_decompressed_bytes = 4 << 20}}, warnings);
  const Input input{"fuzz", {reinterpret_cast<const char*>(data), size}};
  v1::Options options;
  v1::AnnotateResponse graph;
  std::string written;
  try {
    options.set_invert(size % 2 == 0);
    options.set_max_nodes(size % 64);
    if (size % 3 == 0) options.add_group_by("cuda_stall_reason");
    graph = engine.Annotate({&input, 1}, options);
    ToJson(graph);
    options.set_format(size % 4 < 2 ? "folded" : "text");
    engine.Annotate({&input, 1}, options);
    options.set_format("text");
    engine.Report({&input, 1}, options);
    options.set_format("pprof");
    written = engine.Annotate({&input, 1}, options).document();
  } catch (const Error&) {
    return 0;
  }
  const Input again{"output", written};
  try {
    if (engine.Annotate({&again, 1}, {}).total() != graph.total()) std::abort();
    options.set_format("markdown");
    engine.Diff({&input, 1}, {&again, 1}, options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTooLarge) std::abort();
  }
  return 0;
}
