// GPU models (tables/nvidia/targets.tsv) and the products that map to them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/vendor/vendor.h"

namespace gpusym::nvidia {

struct Target {
  // `ranges` is a table's cell such as "75 86-89 100-". "90" covers sm_90a too, and "90a" only that.
  bool In(std::string_view ranges) const;

  std::string_view name;  // "sm_90a".
  int number = 0;         // 90.
  std::vector<int> borrows;
  std::string_view anchor;
  std::string_view description;
};

std::span<const Target> Targets();
// Null for no GPU, and for another vendor's.
const Target* TargetOf(const Gpu* gpu);

// Targets first, then products.
std::span<const Gpu> Gpus();
const Gpu* GpuNamed(std::string_view name);

}  // namespace gpusym::nvidia
