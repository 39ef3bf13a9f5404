// A vendor's rules.tsv and diagnoses.tsv, which document their own columns.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/base/containers.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

// The family of an instruction that is not known, and the reason of a sample that has none.
inline constexpr std::string_view kUnknownFamily = "unknown";
inline constexpr std::string_view kNoReason = "none";

struct Diagnosis {
  enum class Kind { kLatency, kPipe, kQueue, kBuild };
  enum class Culprit { kSelf, kEarlier, kBehind };
  std::string_view cause;
  std::string_view detail;
  Kind kind = Kind::kLatency;
  Culprit culprit = Culprit::kSelf;
  std::string_view summary;
  std::string_view advice;
  std::string_view url;
};

struct Condition {
  enum class Kind { kHas, kMuch, kBusy, kPipe, kText, kDebug };
  Kind kind = Kind::kHas;
  std::string_view argument;
};

struct Rule {
  enum class Guess { kNever, kNear, kAnywhere };
  // Each is a list of alternatives; an empty one accepts anything.
  std::vector<std::string_view> families;
  std::vector<std::string_view> producers;
  std::vector<Condition> conditions;
  Guess guess = Guess::kNever;
  const Diagnosis* diagnosis = nullptr;  // Null for a stall that says nothing.

  bool Accepts(std::string_view family, std::string_view producer) const;
};

class RuleBook {
 public:
  // Read once and kept for ever. Empty for a vendor without the tables.
  static const RuleBook& Of(const Vendor& vendor);

  // In the table's order.
  std::span<const Rule> RulesFor(std::string_view reason) const;
  // Null if there is none of that name.
  const Diagnosis* Named(std::string_view name) const;

 private:
  void ReadDiagnoses(std::string_view table);
  void ReadRules(std::string_view table);

  StringMap<Diagnosis, std::string_view> diagnoses_;
  StringMap<std::vector<Rule>, std::string_view> rules_;  // Under "*": those for a reason that no row names.
};

}  // namespace gpusym
