// A ptxas scheduling table, then optionally a form feed and a mnemonic-to-class file.
#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/proto_json.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/models/sched_model.h"
#include "symbolizer/nvidia/models/sched_report.h"
#include "symbolizer/nvidia/nvidia.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpusym;
  const std::vector<std::string_view> files = Split({reinterpret_cast<const char*>(data), size}, '\f');
  try {
    nvidia::SchedTables tables;
    Warnings warnings;
    tables.Add(files.front(), "sm_90a.tsv", warnings);
    const v1::SchedReport report = nvidia::InspectSchedTables(tables, {});
    nvidia::SchedReportText(report);
    ToJson(report);
    v1::Annotation annotation;
    nvidia::GetVendor().DescribeInstruction("LDG", NameMatch::kExact, {}, annotation);
    nvidia::SchedModel(tables, files.size() > 1 ? files[1] : "LDG 2", "classes", warnings)
        ->Apply("LDG.E", nullptr, annotation, warnings);
    ToJson(annotation);
    nvidia::SchedReportText(nvidia::InspectSchedTables(tables, {.classes = {2}}));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
