#include "symbolizer/nvidia/stalls.h"

#include <algorithm>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::nvidia {
namespace {

constexpr std::string_view kStallPrefix = "smsp__pcsamp_warps_issue_stalled_";
constexpr std::string_view kTwinSuffix = "_not_issued";
constexpr std::string_view kProfilingGuide =
    "https://docs.nvidia.com/nsight-compute/ProfilingGuide/index.html";
constexpr size_t kAgentNameBytes = 63;  // parca-agent cuts longer names.

struct StallInfo {
  StallReason reason;
  std::string_view label;
  std::string_view description;
};

StallRole RoleNamed(std::string_view name) {
  if (name == "issued") return StallRole::kIssued;
  if (name == "ready") return StallRole::kReady;
  return name == "counter" ? StallRole::kCounter : StallRole::kStalled;
}

struct StallTable {
  StallTable() {
    for (const Table::Row& row : Table("nvidia/stalls.tsv")) {
      StallReason reason{
          .short_name = std::string(row["reason"]), .role = RoleNamed(row["role"]), .known = true};
      reason.name = std::string(reason.role == StallRole::kCounter ? "" : kStallPrefix) + reason.short_name;
      by_name[row["reason"]] = stalls.size();
      for (const std::string_view alias : row.Words("aliases")) by_name[alias] = stalls.size();
      stalls.push_back({std::move(reason), row["label"], row["description"]});
    }
  }

  std::vector<StallInfo> stalls;
  StringMap<size_t, std::string_view> by_name;
};

const StallTable& Stalls() {
  static const StallTable table;
  return table;
}

// How many bytes at the end of the label mark it as a not-issued twin.
size_t TwinSuffixSize(std::string_view label) {
  const size_t shortest =
      label.size() == kAgentNameBytes ? std::string_view("_not").size() : kTwinSuffix.size();
  for (size_t size = kTwinSuffix.size(); size >= shortest; --size) {
    if (label.size() > size && label.ends_with(kTwinSuffix.substr(0, size))) return size;
  }
  return 0;
}

struct StallSpelling {
  const StallInfo* info = nullptr;
  bool is_twin = false;
};

// Accepts "Long Scoreboard (Not Issued)", "stall_long_sb" and the names of Nsight Compute's stall metrics.
StallSpelling ReadSpelling(std::string_view label) {
  std::string text = Lower(Trim(label));
  std::erase_if(text, [](char c) { return c == '(' || c == ')'; });
  std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '-'; }, '_');
  std::string_view name = text;
  const size_t suffix = TwinSuffixSize(name);
  name.remove_suffix(suffix);
  if (const size_t at = name.find("stalled_"); at != std::string_view::npos) {
    name.remove_prefix(at + std::string_view("stalled_").size());
    name = name.substr(0, std::min(name.find("_per_"), name.find('.')));
  } else if (name.starts_with("stall_")) {
    name.remove_prefix(std::string_view("stall_").size());
  }
  const auto found = Stalls().by_name.find(name);
  return {found == Stalls().by_name.end() ? nullptr : &Stalls().stalls[found->second], suffix != 0};
}

}  // namespace

StallReason ParseStallLabel(std::string_view label) {
  if (const StallSpelling spelling = ReadSpelling(label); spelling.info != nullptr) {
    StallReason reason = spelling.info->reason;
    reason.is_not_issued_twin = spelling.is_twin;
    return reason;
  }
  // A newer GPU's reason, or "stall_reason_<index>", whose numbering differs between GPUs and drivers.
  const size_t suffix = TwinSuffixSize(label);
  label.remove_suffix(suffix);
  const bool is_full = label.starts_with(kStallPrefix) && label.size() > kStallPrefix.size();
  return {.name = std::string(label),
          .short_name = std::string(label.substr(is_full ? kStallPrefix.size() : 0)),
          .is_not_issued_twin = suffix != 0};
}

std::vector<std::string> AllStallNames() {
  std::vector<std::string> names;
  for (const std::string_view suffix : {std::string_view(), kTwinSuffix}) {
    for (const StallInfo& stall : Stalls().stalls) {
      if (stall.reason.role != StallRole::kCounter) names.push_back(stall.reason.name + std::string(suffix));
    }
  }
  return names;
}

bool AnnotateStall(std::string_view name, NameMatch match, v1::Annotation& out) {
  const auto [info, is_twin] = ReadSpelling(name);
  if (info == nullptr) return false;
  const std::string full_name = info->reason.name + std::string(is_twin ? kTwinSuffix : "");
  if (match == NameMatch::kExact && name != full_name) return false;
  out.set_kind("stall");
  out.set_name(full_name);
  out.mutable_entry()->set_reason_label(fmt::format("{}{}", info->label, is_twin ? " (Not Issued)" : ""));
  std::string description(info->description);
  if (is_twin) {
    description += fmt::format(
        " This counts only those {} samples in which the scheduler issued nothing at all, so do not add the "
        "two.",
        info->reason.short_name);
  }
  out.mutable_entry()->set_description(description);
  out.set_source_label("NVIDIA docs");
  // The names hold only characters that a URL may carry as they are.
  out.set_source_url(fmt::format("{}#warp-stall-reasons:~:text={}", kProfilingGuide, full_name));
  return true;
}

}  // namespace gpusym::nvidia
