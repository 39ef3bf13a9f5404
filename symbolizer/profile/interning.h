// Tables that give equal values the same dense id. Id 0 is the empty value.
#pragma once

#include <absl/hash/hash.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "symbolizer/base/containers.h"

namespace gpusym {

// Open addressing over ids. The values stay in their own vector, so a slot is 8 bytes whatever they are.
class IdIndex {
 public:
  // The id that `equals` accepts among those stored with this hash; otherwise stores and returns `fresh`.
  template <typename Equals>
  uint32_t FindOrInsert(size_t full_hash, uint32_t fresh, Equals equals) {
    if (2 * used_ >= slots_.size()) Reserve(used_ + 1);
    const uint32_t hash = static_cast<uint32_t>(full_hash >> 32) | kOccupied;
    for (size_t at = hash & (slots_.size() - 1);; at = (at + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[at];
      if (slot.hash == hash && equals(slot.id)) return slot.id;
      if (slot.hash == 0) {
        slot = {hash, fresh};
        ++used_;
        return fresh;
      }
    }
  }

  void Reserve(size_t count);

  // Where a search for this hash starts, and the id there or 0. For fetching ahead.
  const void* FirstSlot(size_t full_hash) const {
    return slots_.empty() ? nullptr : &slots_[full_hash >> 32 & (slots_.size() - 1)];
  }
  uint32_t FirstId(size_t full_hash) const { return static_cast<const Slot*>(FirstSlot(full_hash))->id; }

 private:
  static constexpr uint32_t kOccupied = 1U << 31;
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = 0;
  };

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

// T::key() gives what identifies a value. References are valid until the next Intern.
template <typename Id, typename T>
class InternTable {
 public:
  InternTable() { values_.emplace_back(); }

  // Never returns id 0, even for an empty value: a location at address 0 is still a location.
  Id Intern(const T& value) {
    const uint32_t id = index_.FindOrInsert(absl::HashOf(value.key()), values_.size(), [&](uint32_t other) {
      return values_[other].key() == value.key();
    });
    if (id == values_.size()) values_.push_back(value);
    return static_cast<Id>(id);
  }
  void Prefetch(const T& value) const { __builtin_prefetch(index_.FirstSlot(absl::HashOf(value.key()))); }
  void Reserve(size_t count) {
    values_.reserve(count);
    index_.Reserve(count);
  }
  const T& operator[](Id id) const { return values_[Index(id)]; }
  // For fields that are no part of the key.
  T& Adjust(Id id) { return values_[Index(id)]; }
  size_t size() const { return values_.size(); }
  Id next_id() const { return static_cast<Id>(values_.size()); }

 private:
  std::vector<T> values_;
  IdIndex index_;
};

enum class StringId : uint32_t {};

// Holds raw bytes, which need not be UTF-8. Views stay valid as long as the table, moves included.
class StringTable {
 public:
  StringTable() { Intern({}); }

  StringId Intern(std::string_view text);
  // The same for many texts, whose cache misses it overlaps.
  std::vector<StringId> InternAll(std::span<const std::string_view> texts);
  std::string_view operator[](StringId id) const { return texts_[Index(id)]; }
  size_t size() const { return texts_.size(); }

 private:
  StringId Intern(std::string_view text, size_t hash);

  std::vector<std::string_view> texts_;
  std::vector<std::unique_ptr<char[]>> blocks_;
  char* free_ = nullptr;
  size_t free_size_ = 0;
  IdIndex index_;
};

}  // namespace gpusym
