#include "symbolizer/amd/stalls.h"

#include <algorithm>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

constexpr std::string_view kReasonPrefix = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";
constexpr std::string_view kSamplingPage =
    "https://rocm.docs.amd.com/projects/rocprofiler-sdk/en/latest/how-to/cdna3-cdna4-pc-sampling.html";

const Table& Reasons() {
  static const Table table("amd/stalls.tsv");
  return table;
}

const Table::Row* ReasonRow(std::string_view reason) {
  const auto found =
      std::ranges::find(Reasons(), reason, [](const Table::Row& row) { return row["reason"]; });
  return found == Reasons().end() ? nullptr : &*found;
}

std::string FullName(std::string_view reason) {
  return fmt::format("{}{}", reason == kIssuedReason ? "" : kReasonPrefix, reason);
}

}  // namespace

std::string ShortReason(std::string_view name) {
  std::string reason = Upper(Trim(name));
  if (reason.starts_with(kReasonPrefix)) reason.erase(0, kReasonPrefix.size());
  if (reason == "OTHER") return "OTHER_WAIT";  // AMD's manual calls it so.
  const std::optional<uint8_t> number = ParseNumber<uint8_t>(reason);
  const bool is_enumerator = number && *number < Reasons().end() - Reasons().begin() - 1;
  return is_enumerator ? std::string(Reasons().begin()[*number]["reason"]) : reason;
}

StallReason ParseReason(std::string_view label) {
  const std::string reason = ShortReason(label);
  const Table::Row* row = ReasonRow(reason);
  if (row == nullptr) return {.name = std::string(label), .short_name = Lower(reason)};
  const StallRole role = (*row)["role"] == "issued"  ? StallRole::kIssued
                         : (*row)["role"] == "ready" ? StallRole::kReady
                                                     : StallRole::kStalled;
  return {.name = FullName(reason), .short_name = Lower(reason), .role = role, .known = true};
}

std::vector<std::string> AllReasonNames() {
  std::vector<std::string> names;
  for (const Table::Row& row : Reasons()) names.push_back(FullName(row["reason"]));
  return names;
}

bool DescribeReason(std::string_view name, NameMatch match, v1::Annotation& out) {
  if (match == NameMatch::kExact && !name.starts_with(kReasonPrefix) && name != kIssuedReason) return false;
  const Table::Row* found = ParseNumber<uint8_t>(Trim(name)) ? nullptr : ReasonRow(ShortReason(name));
  if (found == nullptr) return false;
  const Table::Row& row = *found;
  out.set_kind("stall");
  out.set_name(FullName(row["reason"]));
  out.mutable_entry()->set_reason_label(std::string(row["label"]));
  out.mutable_entry()->set_description(fmt::format("{} {}", row["description"], row["advice"]));
  out.set_source_label("ROCm PC sampling guide");
  out.set_source_url(fmt::format("{}#{}", kSamplingPage, row["anchor"]));
  return true;
}

}  // namespace gpusym::amd
