#include <set>

#include "symbolizer/annotate/steps.h"
#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

class Describer {
 public:
  Describer(GpuProfile& gpu, std::span<const ModelOverlay* const> overlays, Warnings& warnings)
      : gpu_(gpu), overlays_(overlays), warnings_(warnings) {}

  void Run() {
    for (Site& site : gpu_.sites) {
      if (site.text == StringId{}) continue;
      const Kernel& kernel = gpu_.kernels[site.kernel];
      const auto [entry, fresh] =
          by_text_.try_emplace({kernel.vendor, kernel.gpu, kernel.gpu_from_binary, site.text});
      if (fresh) entry->second = DescribeInstruction(kernel, site);
      site.annotation = entry->second;
    }
    for (Reason& reason : gpu_.reasons) {
      if (reason.vendor == nullptr || reason.role == StallRole::kCounter) continue;
      v1::Annotation annotation;
      if (reason.known && reason.vendor->DescribeStall(reason.name, NameMatch::kForgiving, annotation)) {
        reason.annotation = Intern(std::move(annotation));
      } else {
        unknown_.insert(reason.name);
      }
    }
    if (!unknown_.empty()) {
      warnings_.Add("unknown opcodes or stall reasons keep their samples but have no description: {}",
                    Listed({unknown_.begin(), unknown_.end()}, 8));
    }
    for (const auto& [gpu, opcodes] : impossible_) {
      warnings_.Add("{} cannot run {}: is that the GPU the profile came from?", gpu,
                    Listed({opcodes.begin(), opcodes.end()}, 8));
    }
  }

 private:
  AnnotationId DescribeInstruction(const Kernel& kernel, const Site& site) {
    const std::string_view text = gpu_.Text(site.text);
    v1::Annotation annotation;
    if (!kernel.vendor->DescribeInstruction(text, NameMatch::kForgiving, {kernel.gpu}, annotation)) {
      unknown_.emplace(gpu_.Text(site.label));
      return {};
    }
    // A binary's header does not tell sm_90 from sm_90a, nor which GPU ran it.
    if (kernel.gpu != nullptr && !kernel.gpu_from_binary &&
        !kernel.vendor->CanRun(annotation.name(), *kernel.gpu)) {
      impossible_[kernel.gpu->name].insert(annotation.name());
    }
    for (const ModelOverlay* overlay : overlays_) overlay->Apply(text, kernel.gpu, annotation, warnings_);
    return Intern(std::move(annotation));
  }

  AnnotationId Intern(v1::Annotation annotation) {
    AnnotationId& id = by_content_[annotation.SerializeAsString()];
    if (id == AnnotationId{}) id = gpu_.annotations.Add(std::move(annotation));
    return id;
  }

  GpuProfile& gpu_;
  std::span<const ModelOverlay* const> overlays_;
  Warnings& warnings_;
  absl::flat_hash_map<std::tuple<const Vendor*, const Gpu*, bool, StringId>, AnnotationId> by_text_;
  StringMap<AnnotationId> by_content_;
  std::set<std::string> unknown_;
  std::map<std::string, std::set<std::string>> impossible_;
};

}  // namespace

void Describe(GpuProfile& gpu, std::span<const ModelOverlay* const> overlays, Warnings& warnings) {
  Describer(gpu, overlays, warnings).Run();
}

}  // namespace gpusym
