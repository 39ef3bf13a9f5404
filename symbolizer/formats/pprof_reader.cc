#include <array>
#include <protozero/pbf_reader.hpp>

#include "symbolizer/base/error.h"
#include "symbolizer/formats/pprof.h"
#include "symbolizer/formats/pprof_fields.h"

namespace gpusym {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr size_t kBytesPerFrame = 48;  // A stack node here and a flame graph node later.
constexpr size_t kBytesPerEntry = 64;  // A string, function, location or label set, however short its bytes.

void ExpectWireType(const pbf_reader& field, pbf_wire_type type) {
  if (field.wire_type() != type) BadInput("field {} has the wrong wire type", field.tag());
}

uint64_t IntegerOf(pbf_reader& field) {
  ExpectWireType(field, pbf_wire_type::varint);
  return field.get_uint64();
}

std::string_view BytesOf(pbf_reader& field) {
  ExpectWireType(field, pbf_wire_type::length_delimited);
  const protozero::data_view view = field.get_view();
  return {view.data(), view.size()};
}

// The varints of a repeated field, packed or not, still encoded.
std::string_view VarintsOf(pbf_reader& field) {
  if (field.wire_type() != pbf_wire_type::varint) return BytesOf(field);
  const char* const start = field.data().data();
  field.skip();
  return {start, field.data().data()};
}

uint64_t TakeVarint(std::string_view& bytes) {
  const char* start = bytes.begin();
  const uint64_t value = protozero::decode_varint(&start, bytes.end());
  bytes = {start, bytes.end()};
  return value;
}

// Fields 1..N of a message that holds only integers.
template <size_t N>
std::array<uint64_t, N> IntegersOf(std::string_view message) {
  std::array<uint64_t, N> values{};
  for (pbf_reader field(message.begin(), message.size()); field.next();) {
    if (field.tag() <= N) {
      values[field.tag() - 1] = IntegerOf(field);
    } else {
      field.skip();
    }
  }
  return values;
}

// Wire ids are keys, not positions, but most producers count them up from 1.
template <typename Id>
class WireIds {
 public:
  Id& operator[](uint64_t wire_id) {
    if (wire_id >= small_.size() && wire_id < kLargestSmall) small_.resize(2 * wire_id + 1);
    return wire_id < kLargestSmall ? small_[wire_id] : large_[wire_id];
  }

  void Define(uint64_t wire_id, Id id, std::string_view table) {
    if (wire_id == 0) BadInput("a {} has the reserved id 0", table);
    if (std::exchange((*this)[wire_id], id) != Id{}) {
      BadInput("two {}s have the id {} (are several profiles concatenated?)", table, wire_id);
    }
  }

 private:
  static constexpr uint64_t kLargestSmall = 1 << 20;
  std::vector<Id> small_;
  absl::flat_hash_map<uint64_t, Id> large_;
};

// Fields come in any order, so references are resolved after the last byte. Until then a sample names its
// locations in the order first seen, and its labels by their encoded bytes.
class PprofReader {
 public:
  explicit PprofReader(InputStream& stream) : stream_(stream) {}

  Profile Read() {
    try {
      while (ReadField()) {
      }
      if (strings_.empty()) BadInput("it has no string table");
      if (strings_[0] != StringId{}) BadInput("the first entry of its string table is not empty");
      ResolveHeader();
      ResolveTables();
      ResolveSamples();
    } catch (const protozero::exception& error) {
      BadInput("malformed protobuf before byte {}: {}", stream_.offset(), error.what());
    }
    return std::move(profile_);
  }

 private:
  // Reads one top-level field. False at the end.
  bool ReadField() {
    constexpr size_t kLongestHeader = 20;
    const std::string_view head = stream_.Peek(kLongestHeader);
    if (head.empty()) return false;
    size_t size = std::min(head.size(), kLongestHeader);
    std::string_view rest = head;
    if (static_cast<pbf_wire_type>(TakeVarint(rest) & 7) == pbf_wire_type::length_delimited) {
      const uint64_t length = std::min<uint64_t>(TakeVarint(rest), INT64_MAX);
      size = head.size() - rest.size() + length;
    }
    const std::string_view bytes = stream_.Peek(size);
    if (bytes.size() < size) {
      BadInput("the field at byte {} needs {} bytes and only {} are left: the file was cut short",
               stream_.offset(), size, bytes.size());
    }

    pbf_reader field(bytes.begin(), size);
    field.next();
    const uint32_t tag = field.tag();
    if (tag != pprof::profile_field::kSample) stream_.Charge(kBytesPerEntry);
    if (tag == pprof::profile_field::kSample) {
      ReadSample(BytesOf(field));
    } else if (tag == pprof::profile_field::kString) {
      strings_.push_back(profile_.strings.Intern(BytesOf(field)));
    } else {
      field.skip();
      if (tag <= pprof::profile_field::kDocUrl) DeferredFor(tag).append(bytes.begin(), field.data().data());
    }
    stream_.Skip(size - field.length());
    return true;
  }

  std::string& DeferredFor(uint32_t tag) {
    if (tag == pprof::profile_field::kLocation) return locations_;
    return tag == pprof::profile_field::kMapping || tag == pprof::profile_field::kFunction ? tables_
                                                                                           : header_;
  }

  void ReadSample(std::string_view message) {
    const size_t values_before = profile_.values.size();
    std::string_view stack;
    size_t label_count = 0;
    labels_.clear();
    for (pbf_reader field(message.begin(), message.size()); field.length() > 0;) {
      const char* const start = field.data().data();
      field.next();
      if (field.tag() == pprof::sample_field::kLocationId) {
        stack = JoinStack(stack, VarintsOf(field));
      } else if (field.tag() == pprof::sample_field::kValue) {
        for (std::string_view values = VarintsOf(field); !values.empty();) {
          profile_.values.push_back(static_cast<int64_t>(TakeVarint(values)));
        }
      } else if (field.tag() == pprof::sample_field::kLabel) {
        labels_.append(start, BytesOf(field).end());
        ++label_count;
      } else {
        field.skip();
      }
    }
    if (label_count > stream_.limits().max_labels) {
      Fail(ErrorKind::kTooLarge, "sample {} has {} labels; the limit is {} (--max-labels)",
           profile_.samples.size(), label_count, stream_.limits().max_labels);
    }
    const size_t value_count = profile_.values.size() - values_before;
    if (profile_.samples.empty()) value_count_ = value_count;
    if (value_count != value_count_) {
      BadInput("sample {} has {} values, and those before it have {}", profile_.samples.size(), value_count,
               value_count_);
    }
    const size_t known_label_sets = label_bytes_.size();
    profile_.samples.push_back({InternStack(stack), static_cast<LabelSetId>(label_bytes_.Intern(labels_))});
    if (label_bytes_.size() > known_label_sets) stream_.Charge(kBytesPerEntry + label_count * sizeof(Label));
    if (profile_.samples.size() % kChargeEvery == 0) {
      stream_.Charge(kChargeEvery * (sizeof(Sample) + value_count * sizeof(int64_t)));
    }
  }

  std::string_view JoinStack(std::string_view before, std::string_view more) {
    if (before.empty()) return more;
    if (before.begin() != joined_stack_.data()) joined_stack_ = before;
    return joined_stack_.append(more);
  }

  // The many PCs of a kernel share their callers, so those are looked up by their encoded bytes.
  StackId InternStack(std::string_view encoded) {
    if (encoded.empty()) return {};
    const LocationId leaf = SeenLocation(TakeVarint(encoded));
    if (encoded != caller_bytes_[last_callers_]) last_callers_ = caller_bytes_.Intern(encoded);
    if (last_callers_ == callers_.next_id()) callers_.Add(InternCallers(encoded));
    const Stack stack{callers_[last_callers_], leaf};
    if (stacks_[last_stack_].key() != stack.key()) last_stack_ = stacks_.Intern(stack);
    return last_stack_;
  }

  StackId InternCallers(std::string_view encoded) {
    path_.clear();
    while (!encoded.empty()) {
      if (path_.size() >= stream_.limits().max_stack_depth) TooDeep();
      path_.push_back(SeenLocation(TakeVarint(encoded)));
    }
    const size_t before = stacks_.size();
    StackId stack{};
    for (auto location = path_.rbegin(); location != path_.rend(); ++location) {
      stack = stacks_.Intern({stack, *location});
    }
    stream_.Charge((stacks_.size() - before) * kBytesPerFrame);
    return stack;
  }

  LocationId SeenLocation(uint64_t wire_id) {
    LocationId& seen = seen_locations_[wire_id];
    if (seen == LocationId{}) seen = seen_wire_ids_.Add(wire_id);
    return seen;
  }

  [[noreturn]] void TooDeep() const {
    Fail(ErrorKind::kTooLarge, "a stack is deeper than the limit of {} frames (--max-stack-depth)",
         stream_.limits().max_stack_depth);
  }

  StringId String(uint64_t index) const {
    if (index >= strings_.size()) {
      BadInput("string index {} is outside its table of {}", static_cast<int64_t>(index), strings_.size());
    }
    return strings_[index];
  }

  ValueType ReadValueType(std::string_view message) const {
    const auto [type, unit] = IntegersOf<2>(message);
    return {String(type), String(unit)};
  }

  void ResolveHeader() {
    namespace tag = pprof::profile_field;
    for (pbf_reader field(header_); field.next();) {
      switch (field.tag()) {
        case tag::kSampleType:
          profile_.sample_types.push_back(ReadValueType(BytesOf(field)));
          break;
        case tag::kDropFrames:
          profile_.drop_frames = String(IntegerOf(field));
          break;
        case tag::kKeepFrames:
          profile_.keep_frames = String(IntegerOf(field));
          break;
        case tag::kTimeNanos:
          if (profile_.time_nanos != 0)
            BadInput("it holds several profiles, concatenated; pass each as its own input");
          profile_.time_nanos = static_cast<int64_t>(IntegerOf(field));
          break;
        case tag::kDurationNanos:
          profile_.duration_nanos = static_cast<int64_t>(IntegerOf(field));
          break;
        case tag::kPeriodType:
          profile_.period_type = ReadValueType(BytesOf(field));
          break;
        case tag::kPeriod:
          profile_.period = static_cast<int64_t>(IntegerOf(field));
          break;
        case tag::kComment:
          for (std::string_view ids = VarintsOf(field); !ids.empty();) {
            profile_.comments.push_back(String(TakeVarint(ids)));
          }
          break;
        case tag::kDefaultSampleType:
          profile_.default_sample_type = String(IntegerOf(field));
          break;
        default:
          profile_.doc_url = String(IntegerOf(field));
      }
    }
    if (profile_.sample_types.empty()) BadInput("it declares no sample type");
    if (profile_.sample_types.size() > stream_.limits().max_labels) {
      Fail(ErrorKind::kTooLarge, "it declares {} sample types; the limit is {} (--max-labels)",
           profile_.sample_types.size(), stream_.limits().max_labels);
    }
    if (!profile_.samples.empty() && value_count_ != profile_.sample_types.size()) {
      BadInput("sample 0 has {} values, but the profile declares {} sample types{}", value_count_,
               profile_.sample_types.size(),
               value_count_ < profile_.sample_types.size() ? " (are several profiles concatenated?)" : "");
    }
  }

  void ResolveTables() {
    for (pbf_reader field(tables_); field.next();) {
      if (field.tag() == pprof::profile_field::kMapping) {
        const auto m = IntegersOf<10>(BytesOf(field));
        const Mapping mapping{m[1],      m[2],      m[3],      String(m[4]), String(m[5]),
                              m[6] != 0, m[7] != 0, m[8] != 0, m[9] != 0};
        mapping_ids_.Define(m[0], profile_.mappings.Intern(mapping), "mapping");
      } else {
        const auto [id, name, system_name, file, start_line] = IntegersOf<5>(BytesOf(field));
        const Function function{String(name), String(system_name), String(file),
                                static_cast<int64_t>(start_line)};
        function_ids_.Define(id, profile_.functions.Intern(function), "function");
      }
    }
    // Interned in the order first seen, locations keep their ids unless two of them are equal.
    IdVector<LocationId, std::string_view> messages(seen_wire_ids_.size());
    WireIds<uint8_t> defined;
    for (pbf_reader field(locations_); field.next();) {
      const std::string_view message = BytesOf(field);
      const uint64_t wire_id = IntegersOf<1>(message)[0];
      defined.Define(wire_id, 1, "location");
      const LocationId seen = seen_locations_[wire_id];
      messages[seen] = message;
      if (seen == LocationId{}) ReadLocation(message);  // Unused, but it must still be valid.
    }
    for (LocationId seen{1}; seen < messages.next_id(); seen = Next(seen)) {
      if (messages[seen].empty())
        BadInput("a sample names location {}, which is absent", seen_wire_ids_[seen]);
      resolved_locations_.Add(profile_.locations.Intern(ReadLocation(messages[seen])));
    }
  }

  Location ReadLocation(std::string_view message) {
    Location location;
    for (pbf_reader field(message.begin(), message.size()); field.next();) {
      if (field.tag() == pprof::location_field::kMappingId) {
        location.mapping = mapping_ids_[IntegerOf(field)];
      } else if (field.tag() == pprof::location_field::kAddress) {
        location.address = IntegerOf(field);
      } else if (field.tag() == pprof::location_field::kLine) {
        const auto [wire_id, line, column] = IntegersOf<3>(BytesOf(field));
        const FunctionId function = function_ids_[wire_id];
        if (function == FunctionId{}) {
          BadInput("location {} names function {}, which is absent", IntegersOf<1>(message)[0], wire_id);
        }
        if (location.lines.size() >= stream_.limits().max_stack_depth) TooDeep();
        location.lines.push_back({function, static_cast<int64_t>(line), static_cast<int64_t>(column)});
      } else if (field.tag() == pprof::location_field::kIsFolded) {
        location.is_folded = IntegerOf(field) != 0;
      } else {
        field.skip();
      }
    }
    return location;
  }

  LabelSetId ReadLabels(std::string_view encoded) {
    LabelSet set;
    for (pbf_reader field(encoded.begin(), encoded.size()); field.next();) {
      const auto [key, text, number, unit] = IntegersOf<4>(BytesOf(field));
      const Label label = text != 0 ? Label{String(key), String(text)}
                                    : Label{String(key), {}, static_cast<int64_t>(number), String(unit)};
      if (label != Label{label.key}) set.labels.push_back(label);
    }
    return set.labels.empty() ? LabelSetId{} : profile_.label_sets.Intern(set);
  }

  void ResolveSamples() {
    IdVector<StackId, uint32_t> depths(stacks_.size());
    IdVector<StackId, StackId> stacks(stacks_.size());
    const bool ids_kept = profile_.locations.size() == resolved_locations_.size();
    size_t inlined_frames = 0;
    for (StackId id{1}; id < stacks_.next_id(); id = Next(id)) {
      const auto [callers, seen] = stacks_[id];
      const LocationId leaf = resolved_locations_[seen];
      const size_t frames = std::max<size_t>(1, profile_.locations[leaf].lines.size());
      inlined_frames += frames - 1;
      depths[id] = depths[callers] + frames;
      if (depths[id] > stream_.limits().max_stack_depth) TooDeep();
      stacks[id] = ids_kept ? id : profile_.Push(stacks[callers], leaf);
    }
    stream_.Charge(inlined_frames * kBytesPerFrame);
    if (ids_kept) profile_.stacks = std::move(stacks_);

    IdVector<LabelSetId, LabelSetId> label_sets;
    for (StringId id{}; Index(id) < label_bytes_.size(); id = Next(id))
      label_sets.Add(ReadLabels(label_bytes_[id]));
    for (Sample& sample : profile_.samples) sample = {stacks[sample.stack], label_sets[sample.labels]};
  }

  static constexpr size_t kChargeEvery = 4096;

  InputStream& stream_;
  Profile profile_;
  std::vector<StringId> strings_;
  std::string header_, tables_, locations_;  // Encoded fields that wait for the strings.
  WireIds<MappingId> mapping_ids_;
  WireIds<FunctionId> function_ids_;

  WireIds<LocationId> seen_locations_;
  IdVector<LocationId, uint64_t> seen_wire_ids_{0};
  IdVector<LocationId, LocationId> resolved_locations_{LocationId{}};
  InternTable<StackId, Stack> stacks_;  // Over seen locations.
  StackId last_stack_{};
  StringTable caller_bytes_;
  IdVector<StringId, StackId> callers_{StackId{}};
  StringId last_callers_{};
  StringTable label_bytes_;
  size_t value_count_ = 0;

  // Reused from sample to sample.
  std::string labels_, joined_stack_;
  std::vector<LocationId> path_;
};

}  // namespace

Profile ReadPprof(InputStream& stream) { return PprofReader(stream).Read(); }

}  // namespace gpusym
