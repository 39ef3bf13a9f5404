#include "symbolizer/analyse/line_alignment.h"

#include <algorithm>
#include <vector>

namespace gpusym {
namespace {

struct Anchor {
  int64_t base = 0;
  int64_t next = 0;
};

// Each digest to its line, or to 0 if several lines have it.
std::map<uint64_t, uint32_t> LinesByDigest(const LineDigests& lines) {
  std::map<uint64_t, uint32_t> unique;
  for (const auto& [line, digest] : lines) {
    if (const auto [entry, is_new] = unique.try_emplace(digest, line); !is_new) entry->second = 0;
  }
  return unique;
}

// The longest run of unique matches that is in order on both sides, by patience sorting.
std::vector<Anchor> OrderedAnchors(const LineDigests& base, const LineDigests& next) {
  const auto in_base = LinesByDigest(base);
  const auto in_next = LinesByDigest(next);
  constexpr size_t kNone = SIZE_MAX;
  std::vector<std::pair<Anchor, size_t>> matches;  // With the match before each in its run.
  std::vector<size_t> run_ends;
  for (const auto& [line, digest] : base) {
    const auto twin = in_next.find(digest);
    if (in_base.at(digest) == 0 || twin == in_next.end() || twin->second == 0) continue;
    const auto pile = std::ranges::lower_bound(run_ends, int64_t{twin->second}, {},
                                               [&](size_t i) { return matches[i].first.next; });
    matches.emplace_back(Anchor{line, twin->second}, pile == run_ends.begin() ? kNone : pile[-1]);
    (pile == run_ends.end() ? run_ends.emplace_back() : *pile) = matches.size() - 1;
  }
  std::vector<Anchor> anchors;
  for (size_t i = run_ends.empty() ? kNone : run_ends.back(); i != kNone; i = matches[i].second) {
    anchors.push_back(matches[i].first);
  }
  std::ranges::reverse(anchors);
  return anchors;
}

}  // namespace

std::map<uint32_t, uint32_t> AlignLines(const LineDigests& base, const LineDigests& next) {
  const std::vector<Anchor> anchors = OrderedAnchors(base, next);
  std::map<uint32_t, uint32_t> moved;
  int64_t taken = 0;  // New lines are given out in order.
  for (const auto& [line, digest] : base) {
    const auto after = std::ranges::lower_bound(anchors, int64_t{line}, {}, &Anchor::base);
    if (after != anchors.end() && after->base == line) {
      moved[line] = taken = after->next;
      continue;
    }
    const int64_t limit = after == anchors.end() ? int64_t{UINT32_MAX} + 1 : after->next;
    const int64_t as_above = line + (after == anchors.begin() ? 0 : after[-1].next - after[-1].base);
    const int64_t as_below = after == anchors.end() ? as_above : line + after->next - after->base;
    const auto fit = [&](int64_t candidate) {
      const auto found = candidate > taken && candidate < limit ? next.find(candidate) : next.end();
      return found == next.end() ? 0 : found->second == digest ? 2 : 1;
    };
    // Above the first anchor, the edit is likelier to lie outside the kernel than inside it.
    const int64_t best = after == anchors.begin() ? std::ranges::max({as_below, as_above}, {}, fit)
                                                  : std::ranges::max({as_above, as_below}, {}, fit);
    if (fit(best) > 0) moved[line] = taken = best;
  }
  return moved;
}

}  // namespace gpusym
