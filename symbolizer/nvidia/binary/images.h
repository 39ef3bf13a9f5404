// Finds where GPU code lies in a fat binary, a host executable, library or object, or an archive of those.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "symbolizer/base/error.h"

namespace gpusym::nvidia {

// Lets a reader go on past damage, and remembers the first.
class FirstDamage {
 public:
  // `place` starts the message.
  template <typename Action>
  void Attempt(std::string_view place, const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      if (!error_) error_.emplace(error.kind(), fmt::format("{}{}", place, error.what()));
    }
  }
  const std::optional<Error>& error() const { return error_; }

 private:
  std::optional<Error> error_;
};

// Parts of `file`: each is a cubin, or a fat binary's entry with its header.
std::vector<std::string_view> FindImages(std::string_view file, FirstDamage& damage);

}  // namespace gpusym::nvidia
