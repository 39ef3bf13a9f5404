#include <gtest/gtest.h>

#include "symbolizer/base/input.h"
#include "symbolizer/formats/pprof.h"

namespace gpusym {
namespace {

// Large enough for the reader and the writer to use their second thread, so that TSan sees both.
TEST(LargePprof, ReadsBackSampleBySample) {
  constexpr int64_t kSamples = 60'000;
  Profile profile;
  profile.sample_types = {profile.MakeType("samples", "count")};
  StackId callers{};
  for (int64_t i = 0; i < kSamples; ++i) {
    const LocationId leaf = profile.locations.Intern({.address = static_cast<uint64_t>(i / 3 % 500)});
    if (i % 1000 == 0) callers = profile.Push(callers, leaf);
    const LabelSet labels{{profile.MakeLabel("shard", std::to_string(i % 7))}};
    profile.AddSample({profile.Push(callers, leaf), profile.label_sets.Intern(labels)}, {&i, 1});
  }
  const std::string written = WritePprof(profile);
  const Input input{"large", written};
  const Limits limits;
  InputStream stream(input, limits);
  const Profile read = ReadPprof(stream);

  EXPECT_EQ(read.values, profile.values);
  EXPECT_EQ(read.stacks.size(), profile.stacks.size());
  ASSERT_EQ(read.samples.size(), kSamples);
  for (size_t i = 0; i < kSamples; ++i) {
    const auto [stack, labels] = read.samples[i];
    ASSERT_EQ(read.locations[read.stacks[stack].leaf].address, i / 3 % 500);
    ASSERT_EQ(read.strings[read.label_sets[labels].labels.at(0).text], std::to_string(i % 7));
  }
}

}  // namespace
}  // namespace gpusym
