#include "server/pipeline/enrich.h"

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "server/pipeline/write.h"
#include "server/runtime/failure.h"
#include "server/runtime/log.h"
#include "symbolizer/annotate/not_issued.h"
#include "symbolizer/base/text.h"
#include "symbolizer/engine/registry.h"
#include "symbolizer/formats/pprof.h"
#include "symbolizer/profile/merge.h"

namespace gpusym::server {
namespace {

// Annotation adds up equal samples, so each stack gets a root frame that names its span for that time.
// That way the work on kernels, instructions and labels is done once for all spans.
class SpanMarks {
 public:
  SpanMarks(Profile& profile, const std::vector<int64_t>& times, TimeGrid grid)
      : mapping_(profile.mappings.Intern({.file = profile.strings.Intern("[gpusym span]")})) {
    // Each span costs a pass over the profile's tables. A write covers seconds unless a clock is broken.
    constexpr size_t kMostSpans = 256;
    const size_t most_copies = (1 << 20) + 8 * profile.stacks.size();
    const auto start_of = [&](int64_t time) { return time - time % grid.span; };
    absl::flat_hash_map<int64_t, StackId> roots;
    absl::flat_hash_map<std::pair<StackId, StackId>, StackId> marked;
    std::vector<StackId> unmarked;
    for (size_t i = 0; i < profile.samples.size(); ++i) {
      int64_t start = start_of(times[i] > 0 ? times[i] : grid.unknown);
      if ((roots.size() >= kMostSpans && !roots.contains(start)) || marked.size() > most_copies)
        start = start_of(grid.unknown);
      StackId& root = roots[start];
      if (root == StackId{}) {
        root = profile.Push({}, profile.locations.Intern({mapping_, static_cast<uint64_t>(start)}));
      }
      StackId& stack = profile.samples[i].stack;
      if (stack == StackId{}) stack = profile.Push({}, profile.locations.Intern({}));
      const auto [callers, leaf] = profile.stacks[stack];
      StackId below = root;
      for (StackId at = callers; at != StackId{}; at = profile.stacks[at].callers) {
        if (const auto known = marked.find({root, at}); known != marked.end()) {
          below = known->second;
          break;
        }
        unmarked.push_back(at);
      }
      for (; !unmarked.empty(); unmarked.pop_back()) {
        marked[{root, unmarked.back()}] = below = profile.Push(below, profile.stacks[unmarked.back()].leaf);
      }
      stack = profile.Push(below, leaf);
    }
  }

  // Takes the marks off, and returns the samples of each span by its start.
  std::map<int64_t, std::vector<uint32_t>> Remove(Profile& profile) const {
    std::map<int64_t, std::vector<uint32_t>> spans;
    struct Unmarked {
      std::vector<uint32_t>* span = nullptr;
      StackId stack{};
    };
    IdVector<StackId, Unmarked> unmarked(profile.stacks.size());
    for (StackId id{1}; id < unmarked.next_id(); id = Next(id)) {
      const auto [callers, leaf] = profile.stacks[id];
      if (const Unmarked& above = unmarked[callers]; above.span != nullptr) {
        unmarked[id] = {above.span, profile.Push(above.stack, leaf)};
      } else if (callers == StackId{} && profile.locations[leaf].mapping == mapping_) {
        unmarked[id].span = &spans[static_cast<int64_t>(profile.locations[leaf].address)];
      }
    }
    for (uint32_t i = 0; i < profile.samples.size(); ++i) {
      const auto [span, stack] = unmarked[profile.samples[i].stack];
      if (span == nullptr) BadInput("a sample's stack cannot be told from its GPU frame");
      span->push_back(i);
      profile.samples[i].stack = stack;
    }
    return spans;
  }

 private:
  MappingId mapping_;
};

Profile Annotated(const Engine& engine, Profile profile, PprofLayout layout) {
  Warnings warnings;
  // Nothing filters an agent's writes: a twin without its base means that the base is in another one.
  CheckSums(profile);
  profile.default_sample_type = profile.sample_types[profile.DefaultColumn()].type;
  CountNotIssuedOnce(profile, ReadSampleLabels(profile, AllVendors()), warnings, LoneTwins::kLeave);
  std::vector<Profile> alone;
  alone.push_back(std::move(profile));
  v1::Options options;
  options.set_format("pprof");
  profile = AnnotatedProfile(engine.Resolve(std::move(alone), options, warnings), layout);
  for (const std::string& warning : warnings.all()) Log(LogLevel::kDebug, warning, {{"from", "annotation"}});
  return profile;
}

bool IsPrometheusName(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_';
  });
}

bool CanNameSeries(const Profile& profile, const Label& label, const std::vector<std::string>& gpu_keys) {
  const std::string_view key = profile.strings[label.key];
  const std::string_view bare = BareLabelKey(key);
  const std::string_view text = profile.strings[label.text];
  const bool annotation_reads_it =
      bare.starts_with(kOwnLabelPrefix) || bare == "gpu_view" ||
      std::ranges::any_of(gpu_keys, [&](const std::string& gpu) { return gpu == key || gpu == bare; }) ||
      std::ranges::any_of(AllVendors(), [&](const Vendor* vendor) {
        return bare == vendor->stall_label() || bare == vendor->instruction_label();
      });
  return !annotation_reads_it && IsPrometheusName(key) && !text.empty() && ValidUtf8(text) == text;
}

// Moves the labels that all samples share into Parca's LabelSet message. Parca stores both kinds alike.
std::string TakeSeriesLabels(Profile& profile, const std::vector<std::string>& gpu_keys) {
  absl::flat_hash_map<LabelSetId, LabelSetId> remaining;
  for (const Sample& sample : profile.samples) remaining.try_emplace(sample.labels);
  absl::flat_hash_map<StringId, std::pair<Label, size_t>>
      uses;  // The first value, and the sets that have it.
  absl::flat_hash_set<StringId> seen;
  for (const auto& [id, unused] : remaining) {
    seen.clear();
    for (const Label& label : profile.label_sets[id].labels) {
      auto& [first, count] = uses.try_emplace(label.key, label, 0).first->second;
      if (seen.insert(label.key).second && label == first) ++count;
    }
  }
  std::map<std::string_view, std::string_view> series = {{"__name__", kOwnSeries}};
  absl::flat_hash_set<StringId> moved;
  for (const auto& [key, use] : uses) {
    if (use.second != remaining.size() || !CanNameSeries(profile, use.first, gpu_keys)) continue;
    series.emplace(profile.strings[key], profile.strings[use.first.text]);
    moved.insert(key);
  }
  LabelSet set;
  for (Sample& sample : profile.samples) {
    LabelSetId& rest = remaining[sample.labels];
    if (rest == LabelSetId{}) {
      set.labels.resize(0);
      for (const Label& label : profile.label_sets[sample.labels].labels) {
        if (!moved.contains(label.key)) set.labels.push_back(label);
      }
      rest = profile.label_sets.Intern(set);
    }
    sample.labels = rest;
  }
  std::string message;
  protozero::pbf_writer labels(message);
  for (const auto& [name, value] : series) {
    protozero::pbf_writer label(labels, 1);
    label.add_string(1, std::string(name));
    label.add_string(2, std::string(value));
  }
  return message;
}

}  // namespace

void AnnotateBySpan(const Engine& engine, TimedProfile timed, TimeGrid grid, PprofLayout layout,
                    const std::function<void(const Profile&)>& visit) {
  Profile& profile = timed.profile;
  const bool has_own_time = timed.times.empty() && profile.time_nanos > 0;
  const int64_t duration =
      timed.times.empty() && profile.duration_nanos > 0 ? profile.duration_nanos : grid.span;
  if (has_own_time) grid = {1, profile.time_nanos};
  timed.times.resize(profile.samples.size());
  const SpanMarks marks(profile, timed.times, grid);
  profile = Annotated(engine, std::move(profile), layout);
  const std::map<int64_t, std::vector<uint32_t>> spans = marks.Remove(profile);

  constexpr size_t kMostSamples = 100'000;  // In one profile, which keeps it to a few megabytes.
  const std::vector<Sample> samples = std::exchange(profile.samples, {});
  const std::vector<int64_t> values = std::exchange(profile.values, {});
  const size_t width = profile.sample_types.size();
  profile.duration_nanos = duration;
  for (const auto& [start, members] : spans) {
    profile.time_nanos = start;
    for (const uint32_t i : members) {
      profile.AddSample(samples[i], std::span(values).subspan(i * width, width));
      if (i != members.back() && profile.samples.size() < kMostSamples) continue;
      visit(profile);
      profile.samples.clear();
      profile.values.clear();
    }
  }
}

std::vector<std::string> EnrichedRequests(const Engine& engine, std::vector<TimedProfile> profiles,
                                          int64_t now) {
  constexpr int64_t kSecond = 1'000'000'000;
  constexpr size_t kMostRequestBytes = 3 << 20;  // Below gRPC's usual limit, which a proxy may have.
  const ByteLimit limit{engine.config().limits.max_input_bytes, "--max-input-bytes"};
  uint64_t bytes = 0;
  std::vector<std::string> requests;
  for (TimedProfile& timed : profiles) {
    const std::string labels = TakeSeriesLabels(timed.profile, engine.config().gpu_labels);
    AnnotateBySpan(
        engine, std::move(timed), {kSecond, now}, PprofLayout::kParca, [&](const Profile& profile) {
          const std::string pprof = WritePprof(profile);
          limit.Check(bytes += labels.size() + pprof.size(), "the enriched write");
          if (requests.empty() || requests.back().size() + pprof.size() > kMostRequestBytes) {
            protozero::pbf_writer(requests.emplace_back()).add_bool(3, true);  // Addresses are normalized.
          }
          protozero::pbf_writer request(requests.back());
          protozero::pbf_writer series(request, 2);
          series.add_message(1, labels);
          protozero::pbf_writer(series, 2).add_bytes(1, pprof);
        });
  }
  return requests;
}

}  // namespace gpusym::server
