#include "symbolizer/profile/drop_frames.h"

#include "symbolizer/base/pattern.h"

namespace gpusym {
namespace {

// Without a leading dot and the argument list.
std::string_view BareFunctionName(std::string_view name) {
  if (name.starts_with('.')) name.remove_prefix(1);
  for (size_t open = name.find('('); open != std::string_view::npos; open = name.find('(', open + 1)) {
    const bool part_of_name =
        name.substr(open).starts_with("(anonymous namespace)") ||
        (name.substr(0, open).ends_with("operator") && name.substr(open).starts_with("()"));
    if (!part_of_name) return name.substr(0, open);
  }
  return name;
}

IdVector<FunctionId, bool> FunctionsToDrop(const Profile& profile) {
  const Pattern drop(profile.strings[profile.drop_frames], "drop_frames");
  const Pattern keep(profile.strings[profile.keep_frames], "keep_frames");
  IdVector<FunctionId, bool> dropped(profile.functions.size());
  for (FunctionId id{1}; id < profile.functions.next_id(); id = Next(id)) {
    const std::string name = profile.DisplayName(id);
    dropped[id] = drop.MatchesAll(BareFunctionName(name)) && !keep.MatchesAll(BareFunctionName(name));
  }
  return dropped;
}

}  // namespace

void DropFrames(Profile& profile, Warnings& warnings) {
  if (profile.drop_frames == StringId{}) return;
  IdVector<FunctionId, bool> dropped;
  try {
    dropped = FunctionsToDrop(profile);
  } catch (const Error& error) {
    warnings.Add("the profile's {}; it is ignored", error.what());
    return;
  }

  struct Pruned {
    StackId stack{};
    bool has_kept_frame = false;
    bool cut = false;
  };
  IdVector<StackId, Pruned> pruned(profile.stacks.size());
  for (StackId id{1}; id < pruned.next_id(); id = Next(id)) {
    const auto [callers, leaf] = profile.stacks[id];
    const Pruned above = pruned[id] = pruned[callers];
    if (above.cut) continue;
    Location location = profile.locations[leaf];
    size_t kept_from = location.lines.size();
    while (kept_from > 0 && !dropped[location.lines[kept_from - 1].function]) --kept_from;
    const bool outermost_kept = kept_from < location.lines.size() || location.lines.empty();
    if (kept_from == 0 || (!outermost_kept && !above.has_kept_frame)) {
      pruned[id] = {id, above.has_kept_frame || outermost_kept, false};
      continue;
    }
    pruned[id].cut = true;
    location.lines.erase(location.lines.begin(), location.lines.begin() + kept_from);
    if (outermost_kept) pruned[id].stack = profile.Push(above.stack, profile.locations.Intern(location));
  }
  for (Sample& sample : profile.samples) sample.stack = pruned[sample.stack].stack;
}

}  // namespace gpusym
