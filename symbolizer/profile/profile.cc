#include "symbolizer/profile/profile.h"

#include <algorithm>
#include <numeric>

#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"

namespace gpusym {
namespace {

// A stable counting sort.
void SortByStack(Profile& profile) {
  std::vector<uint32_t> ends(profile.stacks.size() + 1);
  for (const Sample& sample : profile.samples) ++ends[Index(sample.stack) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const size_t width = profile.sample_types.size();
  std::vector<Sample> samples(profile.samples.size());
  std::vector<int64_t> values(profile.values.size());
  for (size_t from = 0; from < samples.size(); ++from) {
    const size_t to = ends[Index(profile.samples[from].stack)]++;
    samples[to] = profile.samples[from];
    for (size_t column = 0; column < width; ++column)
      values[to * width + column] = profile.values[from * width + column];
  }
  profile.samples = std::move(samples);
  profile.values = std::move(values);
}

}  // namespace

const Label* LabelSet::Find(StringId name) const {
  const auto* const found = std::ranges::find(labels, name, &Label::key);
  return found == labels.end() ? nullptr : found;
}

std::string Profile::DisplayName(FunctionId function) const {
  const Function& named = functions[function];
  const std::string_view name = strings[named.name == StringId{} ? named.system_name : named.name];
  return name.empty() ? "<unknown>" : Demangle(name);
}

std::string Profile::DisplayName(LocationId location) const {
  const Location& place = locations[location];
  if (!place.lines.empty()) return DisplayName(place.lines.back().function);
  const std::string_view file = BaseName(strings[mappings[place.mapping].file]);
  if (file.empty()) return "<unknown>";
  return file.starts_with('[') ? std::string(file) : fmt::format("[{}]", file);
}

std::optional<size_t> Profile::FindColumn(std::string_view type) const {
  for (size_t column = 0; column < sample_types.size(); ++column) {
    if (strings[sample_types[column].type] == type) return column;
  }
  return std::nullopt;
}

size_t Profile::DefaultColumn() const {
  const size_t last = sample_types.size() - 1;
  return default_sample_type == StringId{} ? last : FindColumn(strings[default_sample_type]).value_or(last);
}

int64_t Profile::Total(size_t column) const {
  int64_t total = 0;
  for (size_t sample = 0; sample < samples.size(); ++sample) total += Values(sample)[column];
  return total;
}

size_t Profile::AddColumn(ValueType type) {
  const size_t width = sample_types.size();
  std::vector<int64_t> wider(samples.size() * (width + 1));
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    for (size_t column = 0; column < width; ++column) {
      wider[sample * (width + 1) + column] = values[sample * width + column];
    }
  }
  values = std::move(wider);
  sample_types.push_back(type);
  return width;
}

void Profile::Coalesce() {
  // Runs of one stack are short, so no hash table over all samples is needed.
  if (!std::ranges::is_sorted(samples, {}, &Sample::stack)) SortByStack(*this);
  const size_t width = sample_types.size();
  const auto move_row = [&](size_t from, size_t to) {
    samples[to] = samples[from];
    for (size_t column = 0; column < width; ++column)
      values[to * width + column] = values[from * width + column];
  };
  size_t merged = 0;
  IdVector<LabelSetId, uint32_t> latest(label_sets.size(), UINT32_MAX);  // Its last merged row.
  for (size_t i = 0; i < samples.size(); ++i) {
    uint32_t& row = latest[samples[i].labels];
    if (row == UINT32_MAX || samples[row].stack != samples[i].stack) {
      row = merged++;
      move_row(i, row);
      continue;
    }
    for (size_t column = 0; column < width; ++column) {
      int64_t& sum = values[row * width + column];
      if (__builtin_add_overflow(sum, values[i * width + column], &sum)) {
        BadInput("the values of sample type '{}' add up to more than 64 bits",
                 strings[sample_types[column].type]);
      }
    }
  }

  size_t kept = 0;
  for (size_t i = 0; i < merged; ++i) {
    if (std::ranges::any_of(Values(i), [](int64_t value) { return value != 0; })) move_row(i, kept++);
  }
  samples.resize(kept);
  values.resize(kept * width);
}

}  // namespace gpusym
