#include "symbolizer/analyse/findings.h"

#include <cmath>

#include "symbolizer/analyse/place.h"
#include "symbolizer/analyse/wording.h"
#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

// docs/findings.md explains these.
constexpr double kSmallestShare = 0.05;
constexpr double kFewestFindingSamples = 10;
constexpr double kAmpleSamples = 400;
constexpr double kLeastExposure = 0.2;
constexpr double kIssueBoundUtilisation = 0.7;
constexpr double kIssueBoundEligibleShare = 0.35;
constexpr double kFewWarps = 2.5;
constexpr double kManyWarps = 11;
constexpr double kLargestSpeedup = 100;

struct DiagnosisGroup {
  const Diagnosis* diagnosis = nullptr;
  std::vector<DiagnosedStall> stalls;
  double total = 0;
};

struct CauseGroup {
  std::string_view cause;
  std::vector<DiagnosisGroup> parts;  // Heaviest first.
  double total = 0;
  double not_issued = 0;

  const Diagnosis& main() const { return *parts.front().diagnosis; }
};

std::vector<CauseGroup> GroupByCause(const std::vector<DiagnosedStall>& stalls) {
  std::vector<CauseGroup> groups;
  absl::flat_hash_map<const Diagnosis*, std::pair<size_t, size_t>> positions;
  for (const DiagnosedStall& stall : stalls) {
    const auto [position, is_new] = positions.try_emplace(stall.diagnosis);
    if (is_new) {
      const size_t at =
          std::ranges::find(groups, stall.diagnosis->cause, &CauseGroup::cause) - groups.begin();
      if (at == groups.size()) groups.push_back({stall.diagnosis->cause});
      position->second = {at, groups[at].parts.size()};
      groups[at].parts.push_back({stall.diagnosis});
    }
    CauseGroup& group = groups[position->second.first];
    DiagnosisGroup& part = group.parts[position->second.second];
    part.stalls.push_back(stall);
    part.total += stall.total;
    group.total += stall.total;
    group.not_issued += stall.not_issued;
  }
  for (CauseGroup& group : groups) {
    std::ranges::sort(group.parts, {},
                      [](const auto& part) { return std::pair(-part.total, part.diagnosis->summary); });
  }
  std::ranges::sort(groups, {}, [](const CauseGroup& group) { return std::pair(-group.total, group.cause); });
  return groups;
}

class Reviewer {
 public:
  Reviewer(const KernelFacts& facts, v1::KernelReport& report)
      : facts_(facts),
        profile_(facts.profile),
        book_(RuleBook::Of(*facts.kernel.vendor)),
        stalls_(Diagnose(facts)),
        report_(report) {}

  void Review() {
    const std::vector<CauseGroup> groups = GroupByCause(stalls_);
    for (const CauseGroup& group : groups) {
      (*report_.mutable_causes())[std::string(group.cause)] = std::llround(std::min(group.total, 9e18));
    }
    if (!NoteSampleSize()) return;
    std::map<std::string_view, double> hidden;
    std::vector<v1::Finding> findings;
    for (const CauseGroup& group : groups) {
      if (!IsWorthNaming(group.total)) continue;
      if (IsHidden(group)) {
        hidden[group.cause] = group.total;
      } else {
        findings.push_back(Describe(group));
      }
    }
    if (IsIssueBound()) AddIssueBound(findings);
    std::ranges::sort(findings, {}, [](const v1::Finding& f) { return std::pair(-f.share(), f.cause()); });
    for (v1::Finding& finding : findings) *report_.add_findings() = std::move(finding);

    if (!hidden.empty()) {
      report_.add_notes(fmt::format("Other warps mostly hide these stalls, so they are not worth work: {}.",
                                    ShareList(hidden, facts_.total, hidden.size(), 0)));
    }
    NoteLimits();
  }

 private:
  double Share(double value) const { return std::min(1.0, Ratio(value, facts_.total)); }
  bool IsWorthNaming(double value) const {
    return Share(value) >= kSmallestShare && facts_.Samples(value) >= kFewestFindingSamples;
  }
  bool IsUncertain() const { return !facts_.is_traced() || facts_.Samples(facts_.total) < kAmpleSamples; }

  // Returns whether there are enough samples for findings.
  bool NoteSampleSize() {
    const double samples = facts_.Samples(facts_.total);
    if (samples < kFewestSamples) {
      report_.add_notes(fmt::format("Too few samples to tell ({:.0f}). Profile for longer.", samples));
    } else if (samples < kAmpleSamples) {
      report_.add_notes(
          fmt::format("Few samples ({:.0f}): shares may be off by {:.0f} points. Profile for longer.",
                      samples, 100 / std::sqrt(samples)));
    }
    return samples >= kFewestSamples;
  }

  // The part of some stalls during which no other warp issued.
  double Exposure(double not_issued, double total) const {
    return std::min(1.0, Ratio(not_issued * facts_.idle_per_not_issued, total));
  }

  bool IsHidden(const CauseGroup& group) const {
    if (!facts_.utilisation || group.main().kind == Diagnosis::Kind::kBuild) return false;
    // Other warps issue while one waits for a full pipe, but the pipe still bounds the kernel.
    if (group.main().kind == Diagnosis::Kind::kPipe && BusiestPipe(group).second >= kBusyPipe) return false;
    const double of_all_stalls = Exposure(facts_.not_issued, facts_.total - facts_.issued - facts_.ready);
    return Exposure(group.not_issued, group.total) < std::max(kLeastExposure, of_all_stalls / 2);
  }

  // The pipe that the main diagnosis falls on most, and its pressure.
  std::pair<std::string_view, double> BusiestPipe(const CauseGroup& group) const {
    std::map<std::string_view, double> stalls_by_pipe;
    for (const DiagnosedStall& stall : group.parts.front().stalls) {
      stalls_by_pipe[facts_.PipeOf(stall.culprit())] += stall.total;
    }
    const std::string_view pipe = LargestFirst(stalls_by_pipe).front().first;
    return {pipe, facts_.Pressure(pipe)};
  }

  // Without these stalls each warp takes that much less time, unless the scheduler runs out of cycles first.
  double SpeedupBound(double share, Diagnosis::Kind kind) const {
    const double per_warp = 1 / std::max(1 - share, 1 / kLargestSpeedup);
    const bool keeps_instructions = kind == Diagnosis::Kind::kLatency;
    return keeps_instructions && facts_.utilisation ? std::min(per_warp, 1 / *facts_.utilisation) : per_warp;
  }

  v1::Finding Begin(const Diagnosis& diagnosis, double total) const {
    v1::Finding finding;
    finding.set_cause(std::string(diagnosis.cause));
    finding.set_detail(std::string(diagnosis.detail));
    finding.set_share(Share(total));
    finding.set_speedup(SpeedupBound(finding.share(), diagnosis.kind));
    finding.set_advice(std::string(diagnosis.advice));
    finding.set_url(std::string(diagnosis.url));
    finding.set_uncertain(IsUncertain());
    return finding;
  }

  void SetPlace(const Place& place, v1::Finding& finding) const {
    finding.mutable_pcs()->Add(place.pcs.begin(), place.pcs.end());
    const SourceLine line = OwnLine(profile_, place.culprit);
    finding.set_file(ValidUtf8(profile_.Text(line.file)));
    finding.set_line(line.line);
    if (const SourceLine waiting = OwnLine(profile_, place.waiter); waiting != line) {
      finding.set_waiting_file(ValidUtf8(profile_.Text(waiting.file)));
      finding.set_waiting_line(waiting.line);
    }
  }

  // `aside` follows the diagnosis.
  static std::string Sentence(const Diagnosis& diagnosis, const Place& place, std::string_view aside = "") {
    const std::string clause = fmt::format("{}{}", diagnosis.summary, aside);
    if (place.words.empty() || diagnosis.kind == Diagnosis::Kind::kBuild) return clause + ".";
    if (place.share >= 0.6) return fmt::format("{}: {}.", clause, place.words);
    return fmt::format("{}; the largest part ({} of it): {}.", clause, Percent(place.share), place.words);
  }

  // One cause can have two mechanisms that need different fixes, such as loads and atomics.
  bool HasSecondMechanism(const CauseGroup& group) const {
    const double second = group.parts.size() > 1 ? group.parts[1].total : 0;
    return second >= group.total / 4 && IsWorthNaming(second / 2);
  }

  void AddSecondMechanism(const CauseGroup& group, const Place& first_place, v1::Finding& finding) const {
    const Diagnosis& first = group.main();
    const Diagnosis& second = *group.parts[1].diagnosis;
    const Place place = FindPlace(profile_, group.parts[1].stalls);
    const auto aside = [&](size_t part) {
      return fmt::format(" ({})", Percent(Share(group.parts[part].total)));
    };
    finding.set_detail(fmt::format("{}; {}", first.detail, second.detail));
    finding.set_summary(Sentence(first, first_place, aside(0)) + " " + Sentence(second, place, aside(1)));
    finding.set_advice(fmt::format("{} As for {}: {}", finding.advice(), second.detail, second.advice));
    for (const uint64_t pc : place.pcs) {
      if (std::ranges::find(finding.pcs(), pc) == finding.pcs().end()) finding.add_pcs(pc);
    }
  }

  v1::Finding Describe(const CauseGroup& group) {
    v1::Finding finding = Begin(group.main(), group.total);
    const Place place = FindPlace(profile_, group.parts.front().stalls);
    SetPlace(place, finding);
    finding.set_summary(Sentence(group.main(), place));
    finding.set_evidence(Evidence(group, place));
    if (group.main().kind == Diagnosis::Kind::kLatency) AdviseOnOccupancy(finding);
    if (HasSecondMechanism(group)) AddSecondMechanism(group, place, finding);
    return finding;
  }

  // Said once, with the heaviest latency.
  void AdviseOnOccupancy(v1::Finding& finding) {
    const double warps = facts_.warps_per_scheduler();
    if (std::exchange(advised_on_occupancy_, true) || warps == 0 || (warps > kFewWarps && warps < kManyWarps))
      return;
    if (const Diagnosis* const extra = book_.Named(warps <= kFewWarps ? "few_warps" : "many_warps")) {
      *finding.mutable_advice() += fmt::format(" {}", extra->advice);
    }
  }

  std::string Evidence(const CauseGroup& group, const Place& place) const {
    std::map<std::string_view, double> reasons;
    for (const DiagnosisGroup& part : group.parts) {
      for (const DiagnosedStall& stall : part.stalls) {
        reasons[stall.reason == ReasonId{} ? "no stall reasons, so judged by the instructions that hold"
                                           : ReasonName(profile_, stall.reason)] += stall.total;
      }
    }
    std::string text = Printable(ShareList(reasons, facts_.total, 3, 0.01));
    if (facts_.utilisation) {
      text +=
          fmt::format("; no other warp issued in {} of it", Percent(Exposure(group.not_issued, group.total)));
    }
    if (group.main().kind == Diagnosis::Kind::kPipe) {
      const auto [pipe, pressure] = BusiestPipe(group);
      if (pressure >= 0.1)
        text += fmt::format("; the {} pipe is {} {} busy", pipe, facts_.is_traced() ? "about" : "perhaps",
                            Percent(pressure));
    }
    std::map<std::string_view, double> lesser;
    for (const DiagnosisGroup& part : std::span(group.parts).subspan(HasSecondMechanism(group) ? 2 : 1)) {
      if (IsWorthNaming(part.total)) lesser[part.diagnosis->detail] += part.total;
    }
    if (!lesser.empty()) text += "; it includes " + ShareList(lesser, facts_.total, 3, 0);
    if (group.cause == "barrier") {
      const std::string work = WorkBeforeBarrier(profile_, place.culprit, group.parts.front().stalls, stalls_,
                                                 0.01 * facts_.total);
      if (!work.empty()) text += "; the code before it stalls most on " + work;
    }
    if (const std::string loop = LoopAround(profile_, place.culprit); !loop.empty()) text += "; in " + loop;
    return text + ".";
  }

  bool IsIssueBound() const {
    if (facts_.utilisation) return facts_.issued > 0 && *facts_.utilisation >= kIssueBoundUtilisation;
    // Ready warps queue only behind a scheduler that is busy.
    return facts_.ready >= facts_.issued / 2 &&
           Share(facts_.issued + facts_.ready) >= kIssueBoundEligibleShare;
  }

  void AddIssueBound(std::vector<v1::Finding>& findings) const {
    const Diagnosis* const diagnosis = book_.Named("issue_bound");
    if (diagnosis == nullptr) return;
    v1::Finding& finding = findings.emplace_back(Begin(*diagnosis, facts_.issued + facts_.ready));
    std::vector<DiagnosedStall> issues;
    std::map<std::string_view, double> opcodes;
    for (const KernelFacts::SampledSite& site : facts_.sites) {
      if (site.issued == 0) continue;
      issues.push_back(
          {.diagnosis = diagnosis, .waiter = site.id, .total = static_cast<double>(site.issued)});
      const std::string_view opcode = profile_.Text(profile_.sites[site.id].opcode);
      if (!opcode.empty()) opcodes[opcode] += site.issued;
    }
    const std::string mix = Shortened(ShareList(opcodes, facts_.issued, 4, 0.03), 200);
    finding.set_summary(fmt::format("{}{}{}.", diagnosis->summary, mix.empty() ? "" : ": they issue ", mix));
    std::string evidence = fmt::format("warps issued in {} of samples, and were ready but had to queue in {}",
                                       Percent(Share(facts_.issued)), Percent(Share(facts_.ready)));
    if (!issues.empty()) {
      const Place place = FindPlace(profile_, issues);
      SetPlace(place, finding);
      if (finding.line() != 0) evidence += "; most come from " + FileAndLine(finding.file(), finding.line());
      if (const std::string loop = LoopAround(profile_, place.culprit); !loop.empty())
        evidence += "; in " + loop;
    }
    finding.set_evidence(evidence + ".");
  }

  void NoteLimits() {
    const bool is_debug = facts_.kernel.code != nullptr && facts_.kernel.code->is_debug_build();
    if (is_debug)
      report_.add_notes("This is a debug build: profile an optimised one before acting on any finding.");
    if (report_.findings().empty()) {
      report_.add_notes("No cause stands out.");
      return;
    }
    if (facts_.is_traced()) {
      const auto has_line = [&](const auto& site) { return InnermostLine(profile_, site.id).known(); };
      if (std::ranges::none_of(facts_.sites, has_line))
        report_.add_notes("For source lines, build with line information (nvcc -lineinfo, hipcc -g).");
      return;
    }
    const auto unlabelled = facts_.families.find(kUnknownFamily);
    const double blind = unlabelled == facts_.families.end() ? 0 : Share(unlabelled->second.total);
    std::string lacks = facts_.kernel.has_pcs ? "without the kernel's code, what a stall waits for is a guess"
                                              : "without PCs, a stall cannot be traced to what it waits for";
    if (blind >= 0.1) lacks += fmt::format(", and {} of the samples have no known opcode", Percent(blind));
    if (!facts_.kernel.has_code())
      lacks += fmt::format(". Pass --binary with {}", facts_.kernel.vendor->binary_hint());
    report_.add_notes(fmt::format("Less certain: {}.", lacks));
    if (!facts_.kernel.has_code()) {
      report_.add_notes(fmt::format("--binary takes {}.", facts_.kernel.vendor->binary_hint()));
    }
  }

  const KernelFacts& facts_;
  const GpuProfile& profile_;
  const RuleBook& book_;
  const std::vector<DiagnosedStall> stalls_;
  v1::KernelReport& report_;
  bool advised_on_occupancy_ = false;
};

}  // namespace

void AddFindings(const KernelFacts& facts, v1::KernelReport& report) {
  if (facts.has_negative_values) {
    report.add_notes(
        "Some values are negative, so this is a difference of profiles; use gpusym diff on the two.");
  } else if (facts.kernel.vendor == nullptr || facts.total == 0) {
    report.add_notes("No PC samples.");
  } else {
    Reviewer(facts, report).Review();
  }
}

}  // namespace gpusym
