#pragma once

#include <memory>
#include <string_view>

namespace re2 {
class RE2;
}

namespace gpusym {

// A user's RE2 pattern.
class Pattern {
 public:
  // One that does not compile is bad usage; `option` names it in the message.
  Pattern(std::string_view pattern, std::string_view option);

  bool FoundIn(std::string_view text) const;
  bool MatchesAll(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace gpusym
