// Typed indices, and the tables and maps built on them.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpusym {

template <typename Id>
constexpr uint32_t Index(Id id) {
  return static_cast<uint32_t>(id);
}

// Loops that read large tables at random ask for the entry of this many steps later, so that misses overlap.
inline constexpr size_t kFetchAhead = 16;

// A vector that only its own index type can subscript.
template <typename Id, typename T>
class IdVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  decltype(auto) operator[](Id id) { return std::vector<T>::operator[](Index(id)); }
  decltype(auto) operator[](Id id) const { return std::vector<T>::operator[](Index(id)); }
  Id next_id() const { return static_cast<Id>(this->size()); }
  Id Add(T value) {
    const Id id = next_id();
    this->push_back(std::move(value));
    return id;
  }
};

// Steps through an IdVector:  for (StackId id{}; id < stacks.next_id(); id = Next(id))
template <typename Id>
constexpr Id Next(Id id) {
  return static_cast<Id>(Index(id) + 1);
}

// Debian's absl::string_view is not std::string_view, so Abseil's own string hash cannot take one.
struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const {
    return absl::Hash<absl::string_view>()({text.data(), text.size()});
  }
};

template <typename Value, typename Key = std::string>
using StringMap = absl::flat_hash_map<Key, Value, TextHash, std::equal_to<>>;
using StringSet = absl::flat_hash_set<std::string, TextHash, std::equal_to<>>;

}  // namespace gpusym
