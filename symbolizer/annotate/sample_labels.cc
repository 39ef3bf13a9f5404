#include "symbolizer/annotate/sample_labels.h"

#include <algorithm>

namespace gpusym {
namespace {

struct KeyMeaning {
  StringId SampleLabels::* field = nullptr;
  const Vendor* vendor = nullptr;
  size_t gpu_rank = 0;
  bool is_view = false;
};

KeyMeaning MeaningOfKey(std::string_view key, Vendors vendors, const std::vector<std::string>& gpu_keys) {
  const std::string_view bare = BareLabelKey(key);
  for (const Vendor* vendor : vendors) {
    if (bare == vendor->instruction_label()) return {&SampleLabels::instruction, vendor};
    if (bare == vendor->stall_label()) return {&SampleLabels::stall, vendor};
  }
  if (bare == kInstructionTextLabel) return {&SampleLabels::text};
  const size_t rank =
      std::ranges::find_if(gpu_keys, [&](auto& k) { return k == key || k == bare; }) - gpu_keys.begin();
  if (rank < gpu_keys.size() || bare == kGpuLabel) {
    // An earlier annotation's choice may have overridden the profile's own labels.
    return {.field = &SampleLabels::gpu, .gpu_rank = bare == kGpuLabel ? 0 : rank + 1};
  }
  return {.is_view = bare == "gpu_view"};
}

}  // namespace

std::string_view BareLabelKey(std::string_view key) {
  for (const std::string_view prefix : {"exported_", "process.context.label.", "process_context_label_"}) {
    if (key.starts_with(prefix)) key.remove_prefix(prefix.size());
  }
  return key;
}

IdVector<LabelSetId, SampleLabels> ReadSampleLabels(const Profile& profile, Vendors vendors,
                                                    const std::vector<std::string>& gpu_keys) {
  absl::flat_hash_map<StringId, KeyMeaning> meanings;
  IdVector<LabelSetId, SampleLabels> all(profile.label_sets.size());
  for (LabelSetId id{1}; id < all.next_id(); id = Next(id)) {
    SampleLabels& found = all[id];
    size_t gpu_rank = SIZE_MAX;
    for (const Label& label : profile.label_sets[id].labels) {
      if (label.text == StringId{}) continue;
      const auto [entry, fresh] = meanings.try_emplace(label.key);
      if (fresh) entry->second = MeaningOfKey(profile.strings[label.key], vendors, gpu_keys);
      const KeyMeaning& meaning = entry->second;
      if (meaning.is_view) found.times_kernel = profile.strings[label.text] == "kernel_time";
      if (found.vendor == nullptr) found.vendor = meaning.vendor;
      if (meaning.field == &SampleLabels::gpu) {
        if (meaning.gpu_rank < gpu_rank) found.gpu = label.text;
        gpu_rank = std::min(gpu_rank, meaning.gpu_rank);
      } else if (meaning.field != nullptr && found.*meaning.field == StringId{} &&
                 (meaning.vendor == nullptr || meaning.vendor == found.vendor)) {
        found.*meaning.field = label.text;
      }
    }
  }
  return all;
}

std::string LabelText(const Profile& profile, LabelSetId labels, std::string_view key) {
  for (const Label& label : profile.label_sets[labels].labels) {
    if (profile.strings[label.key] != key && BareLabelKey(profile.strings[label.key]) != key) continue;
    if (label.text != StringId{}) return std::string(profile.strings[label.text]);
    return std::to_string(label.number);
  }
  return "";
}

void SetLabel(Profile& profile, LabelSet& set, std::string_view key, StringId text) {
  bool has_exact_key = false;
  for (Label& label : set.labels) {
    if (BareLabelKey(profile.strings[label.key]) != key) continue;
    label = {label.key, text};
    has_exact_key |= profile.strings[label.key] == key;
  }
  if (!has_exact_key) set.labels.push_back({profile.strings.Intern(key), text});
}

}  // namespace gpusym
