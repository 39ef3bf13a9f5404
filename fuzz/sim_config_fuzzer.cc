// An Accel-Sim config, applied to one instruction of each class. Includes are not followed.
#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/proto_json.h"
#include "symbolizer/nvidia/models/accel_sim_model.h"
#include "symbolizer/nvidia/nvidia.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpusym;
  try {
    nvidia::SimOptions options;
    for (nvidia::SimOption& option :
         nvidia::ParseSimOptions({reinterpret_cast<const char*>(data), size}, "fuzz")) {
      options.Set(std::move(option));
    }
    Warnings warnings;
    const auto model = nvidia::AccelSimModel(nvidia::SimConfig(options, warnings));
    for (const char* text :
         {"IMMA", "HFMA2", "DFMA", "MUFU", "BRA", "TEX", "UMOV", "HGMMA", "LDG", "LDS", "RED"}) {
      v1::Annotation annotation;
      nvidia::GetVendor().DescribeInstruction(text, NameMatch::kExact, {}, annotation);
      model->Apply(text, nullptr, annotation, warnings);
      ToJson(annotation);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
