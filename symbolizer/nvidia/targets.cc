#include "symbolizer/nvidia/targets.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/nvidia.h"

namespace gpusym::nvidia {
namespace {

constexpr std::string_view kTargetPrefix = "sm_";

int LeadingNumber(std::string_view text) {
  return ParseNumber<int>(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

std::vector<Target> LoadTargets() {
  std::vector<Target> targets;
  for (const Table::Row& row : Table("nvidia/targets.tsv")) {
    Target& target = targets.emplace_back();
    target.name = row["target"];
    target.number = LeadingNumber(target.name.substr(kTargetPrefix.size()));
    for (const std::string_view number : row.Words("borrows"))
      target.borrows.push_back(LeadingNumber(number));
    target.anchor = row["anchor"];
    target.description = row["description"];
  }
  return targets;
}

struct GpuCatalogue {
  GpuCatalogue() {
    for (const Target& target : Targets()) {
      const std::string suffix(target.name.substr(kTargetPrefix.size()));
      targets[suffix] = gpus.size();
      // Architecture- and family-specific code runs on the same chip.
      for (const char* variant : {"a", "f"}) targets.try_emplace(suffix + variant, gpus.size());
      Add(target.name, target.name, target.description);
    }
    for (const Table::Row& row : Table("nvidia/products.tsv")) {
      products[std::string(row["product"])] = gpus.size();
      for (const std::string_view alias : row.Words("aliases")) products[std::string(alias)] = gpus.size();
      Add(row["product"], row["target"], row["description"]);
    }
  }

  void Add(std::string_view name, std::string_view target, std::string_view description) {
    gpus.push_back({std::string(name), std::string(target), std::string(description), &GetVendor()});
  }

  std::vector<Gpu> gpus;
  StringMap<size_t> targets;  // By "90a".
  StringMap<size_t> products;
};

const GpuCatalogue& Catalogue() {
  static const GpuCatalogue catalogue;
  return catalogue;
}

// "sm_86", "sm86", "compute_86", "8.6" and "86".
const Gpu* TargetNamed(const std::vector<std::string_view>& words) {
  std::string joined;
  for (const std::string_view word : words) joined += word;
  std::string_view suffix = joined;
  for (const std::string_view prefix : {"sm", "compute", "cc"}) {
    if (suffix.starts_with(prefix)) suffix.remove_prefix(prefix.size());
  }
  const auto found = Catalogue().targets.find(suffix);
  return found == Catalogue().targets.end() ? nullptr : &Catalogue().gpus[found->second];
}

// The longest run of words that spells a product, since drivers add a brand, a form factor and a memory size.
const Gpu* ProductNamed(const std::vector<std::string_view>& words) {
  constexpr size_t kMostWords = 4;
  const Gpu* best = nullptr;
  size_t best_size = 0;
  for (size_t first = 0; first < words.size(); ++first) {
    std::string run;
    for (size_t last = first; last < std::min(words.size(), first + kMostWords); ++last) {
      run += words[last];
      const auto found = Catalogue().products.find(run);
      if (found == Catalogue().products.end() || run.size() <= best_size) continue;
      best = &Catalogue().gpus[found->second];
      best_size = run.size();
    }
  }
  return best;
}

}  // namespace

bool Target::In(std::string_view ranges) const {
  return std::ranges::any_of(SplitWords(ranges), [&](std::string_view range) {
    if (range.ends_with('a')) return name.substr(kTargetPrefix.size()) == range;
    const size_t dash = range.find('-');
    if (dash == std::string_view::npos) return number == LeadingNumber(range);
    return number >= LeadingNumber(range) &&
           (range.ends_with('-') || number <= LeadingNumber(range.substr(dash + 1)));
  });
}

std::span<const Target> Targets() {
  static const std::vector<Target> targets = LoadTargets();
  return targets;
}

const Target* TargetOf(const Gpu* gpu) {
  if (gpu == nullptr) return nullptr;
  const auto found = std::ranges::find(Targets(), gpu->target, &Target::name);
  return found == Targets().end() ? nullptr : &*found;
}

std::span<const Gpu> Gpus() { return Catalogue().gpus; }

const Gpu* GpuNamed(std::string_view name) {
  std::string spaced = Lower(name);
  std::ranges::replace_if(spaced, [](unsigned char c) { return !absl::ascii_isalnum(c); }, ' ');
  const std::vector<std::string_view> words = SplitWords(spaced);
  const Gpu* const target = TargetNamed(words);
  return target != nullptr ? target : ProductNamed(words);
}

}  // namespace gpusym::nvidia
