#include "symbolizer/analyse/diagnose.h"

#include <algorithm>

#include "symbolizer/analyse/causes.h"

namespace gpusym {
namespace {

constexpr uint64_t kNearBytes = 64;

class Diagnoser {
 public:
  explicit Diagnoser(const KernelFacts& facts)
      : facts_(facts), profile_(facts.profile), book_(RuleBook::Of(*facts.kernel.vendor)) {}

  std::vector<DiagnosedStall> Run() && {
    for (size_t position = 0; position < facts_.sites.size(); ++position) {
      for (const Cell& cell : facts_.sites[position].cells) {
        if (IsStall(profile_, cell.reason) && cell.total > 0) AddCell(cell, position);
      }
    }
    return std::move(stalls_);
  }

 private:
  using Shares = std::vector<GpuProfile::Cause>;
  // The sampled instructions that a stall with one reason may be waiting for.
  struct Suspects {
    std::vector<SiteId> nearest;  // For each of the kernel's sites, the closest before it.
    Shares by_executions;         // The busiest of each family.
  };

  void AddCell(const Cell& cell, size_t position) {
    if (const auto traced = CausesOf(profile_, cell); !traced.empty()) {
      for (const GpuProfile::Cause& cause : traced) Add(cell, cause, false);
      return;
    }
    const Rule* const own = Match(cell.reason, cell.site, SiteId{});
    if (!facts_.is_traced() && (own == nullptr || own->families.empty())) {
      const Suspects& suspects = SuspectsFor(cell.reason);
      if (const SiteId nearest = suspects.nearest[position]; nearest != SiteId{}) {
        return Add(cell, {nearest, 1}, true);
      }
      for (const GpuProfile::Cause& cause : suspects.by_executions) Add(cell, cause, true);
      if (!suspects.by_executions.empty()) return;
    }
    Add(cell, {SiteId{}, 1}, false);
  }

  void Add(const Cell& cell, const GpuProfile::Cause& cause, bool is_guess) {
    const Rule* const rule = Match(cell.reason, cell.site, cause.site);
    if (rule == nullptr || rule->diagnosis == nullptr) return;
    stalls_.push_back({rule->diagnosis, cell.reason, cell.site, cause.site, is_guess,
                       cause.share * cell.total, cause.share * cell.not_issued});
  }

  // Within a kernel, a rule depends only on the instructions' texts.
  const Rule* Match(ReasonId reason, SiteId waiter, SiteId producer) {
    const auto [known, is_new] =
        matches_.try_emplace({reason, profile_.sites[waiter].text, profile_.sites[producer].text}, nullptr);
    if (!is_new) return known->second;
    const std::string_view family = facts_.Family(waiter);
    const std::string_view producer_family = facts_.Family(producer);
    const SiteId subject = producer_family == kUnknownFamily ? waiter : producer;
    const auto holds = [&](const Condition& condition) { return Holds(condition, subject); };
    for (const Rule& rule : book_.RulesFor(ReasonName(profile_, reason))) {
      if (!rule.Accepts(family, producer_family)) continue;
      if (rule.conditions.empty() || std::ranges::any_of(rule.conditions, holds))
        return known->second = &rule;
    }
    return nullptr;
  }

  bool Holds(const Condition& condition, SiteId subject) const {
    const std::string_view word = condition.argument;
    const auto family = facts_.families.find(word);
    const bool has_family = family != facts_.families.end();
    const auto reason = facts_.reasons.find(word);
    const double reason_share = reason == facts_.reasons.end() ? 0 : Ratio(reason->second, facts_.total);
    switch (condition.kind) {
      case Condition::Kind::kHas:
        return has_family || reason_share >= 0.001;
      case Condition::Kind::kMuch:
        return reason_share >= 0.3 || (has_family && Ratio(family->second.issued, facts_.issued) >= 0.3);
      case Condition::Kind::kBusy:
        return facts_.Pressure(word.empty() ? facts_.PipeOf(subject) : word) >= kBusyPipe;
      case Condition::Kind::kPipe:
        return facts_.PipeOf(subject) == word;
      case Condition::Kind::kText:
        return profile_.Text(profile_.sites[subject].text).find(word) != std::string_view::npos;
      case Condition::Kind::kDebug:
        return facts_.kernel.code != nullptr && facts_.kernel.code->is_debug_build();
    }
    return false;
  }

  const Suspects& SuspectsFor(ReasonId reason) {
    const auto [entry, is_new] = suspects_.try_emplace(reason);
    if (!is_new) return entry->second;
    Suspects& suspects = entry->second;
    suspects.nearest.resize(facts_.sites.size());
    const auto never = [](const Rule& rule) { return rule.guess == Rule::Guess::kNever; };
    if (std::ranges::all_of(book_.RulesFor(ReasonName(profile_, reason)), never)) return suspects;

    std::vector<const KernelFacts::SampledSite*> anywhere;
    SiteId latest{};
    uint64_t reach = 0;  // The last pc that `latest` can account for.
    for (size_t position = 0; position < facts_.sites.size(); ++position) {
      const KernelFacts::SampledSite& site = facts_.sites[position];
      const std::optional<uint64_t> pc = profile_.sites[site.id].pc;
      if (pc && *pc <= reach) suspects.nearest[position] = latest;
      const Rule* const rule = site.family == kUnknownFamily ? nullptr : Match(reason, SiteId{}, site.id);
      if (rule == nullptr || never(*rule)) continue;
      if (rule->guess == Rule::Guess::kAnywhere) anywhere.push_back(&site);
      if (!pc) continue;
      latest = site.id;
      reach = rule->guess == Rule::Guess::kNear ? *pc + kNearBytes : UINT64_MAX;
    }
    suspects.by_executions = SharesByFamily(anywhere);
    return suspects;
  }

  static Shares SharesByFamily(std::span<const KernelFacts::SampledSite* const> sites) {
    const bool has_issued = std::ranges::any_of(sites, [](const auto* site) { return site->issued > 0; });
    struct Family {
      GpuProfile::Cause cause;
      int64_t busiest = 0;
    };
    std::map<std::string_view, Family> families;
    double sum = 0;
    for (const KernelFacts::SampledSite* site : sites) {
      const int64_t runs = has_issued ? site->issued : site->total;
      if (runs <= 0) continue;
      Family& family = families[site->family];
      if (runs > family.busiest) family = {{site->id, family.cause.share}, runs};
      family.cause.share += runs;
      sum += runs;
    }
    Shares shares;
    for (const auto& [name, family] : families)
      shares.push_back({family.cause.site, family.cause.share / sum});
    return shares;
  }

  const KernelFacts& facts_;
  const GpuProfile& profile_;
  const RuleBook& book_;
  absl::flat_hash_map<std::tuple<ReasonId, StringId, StringId>, const Rule*> matches_;
  absl::flat_hash_map<ReasonId, Suspects> suspects_;
  std::vector<DiagnosedStall> stalls_;
};

}  // namespace

std::vector<DiagnosedStall> Diagnose(const KernelFacts& facts) {
  if (facts.kernel.vendor == nullptr) return {};
  return Diagnoser(facts).Run();
}

std::string_view LikelyCause(const GpuProfile& profile, SiteId site, ReasonId reason) {
  const Vendor* const vendor = profile.kernels[profile.sites[site].kernel].vendor;
  if (vendor == nullptr || !IsStall(profile, reason)) return "";
  const auto causes = CausesOf(profile, {site, reason});
  const SiteId producer =
      causes.empty() ? SiteId{} : std::ranges::max(causes, {}, &GpuProfile::Cause::share).site;
  const std::string_view family = FamilyOf(profile, site);
  const std::string_view producer_family = FamilyOf(profile, producer);
  for (const Rule& rule : RuleBook::Of(*vendor).RulesFor(ReasonName(profile, reason))) {
    if (!rule.conditions.empty() || !rule.Accepts(family, producer_family)) continue;
    return rule.diagnosis == nullptr ? "" : rule.diagnosis->cause;
  }
  return "";
}

}  // namespace gpusym
