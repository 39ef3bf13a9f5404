#include "symbolizer/formats/arrow/ipc_stream.h"

#include <algorithm>

#include "arrow/ipc_generated.h"
#include "symbolizer/base/bytes.h"
#include "symbolizer/base/compression.h"
#include "symbolizer/base/text.h"

namespace gpusym::arrow {
namespace {

constexpr uint32_t kContinuation = 0xffffffff;
constexpr std::string_view kStreamName = "the Arrow stream";

std::string_view TextOf(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

// The verifier does not check the alignment of 8-byte elements, so they are copied out one at a time.
template <typename Element>
class Elements {
 public:
  template <typename Vector>
  Elements(const Vector* vector, std::string_view what) : what_(what) {
    if (vector != nullptr)
      bytes_ = {reinterpret_cast<const char*>(vector->Data()), vector->size() * sizeof(Element)};
  }
  Element Next() { return LoadAt<Element>(bytes_, sizeof(Element) * taken_++, what_); }

 private:
  std::string_view bytes_;
  std::string_view what_;
  size_t taken_ = 0;
};

Type IntegerType(int bits, bool is_signed) {
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
    BadInput("an Arrow integer cannot have {} bits", bits);
  return {Layout::kInteger, static_cast<uint32_t>(bits / 8), is_signed};
}

Type SizedType(Layout layout, int size) {
  if (size < 0) BadInput("an Arrow type cannot have the size {}", size);
  return {layout, static_cast<uint32_t>(size)};
}

Type TypeOf(const wire::Field& field) {
  using enum wire::Type;
  if (field.type() == nullptr)
    BadInput("the Arrow column '{}' has no type", Shortened(TextOf(field.name()), 80));
  switch (field.type_type()) {
    case Null:
      return {Layout::kNull};
    case Bool:
      return {Layout::kBool};
    case Integer:
      return IntegerType(field.type_as_Integer()->bits(), field.type_as_Integer()->is_signed());
    case Date:
      return IntegerType(field.type_as_Date()->unit() == 0 ? 32 : 64, true);
    case Time:
      return IntegerType(field.type_as_Time()->bits(), true);
    case Timestamp:
    case Duration:
      return IntegerType(64, true);
    case Real:
      return {Layout::kFixedBytes, 2U << (field.type_as_Real()->precision() & 3)};
    case Interval:
      return {Layout::kFixedBytes, 4U << (field.type_as_Interval()->unit() & 3)};
    case Decimal:
      return SizedType(Layout::kFixedBytes, field.type_as_Decimal()->bits() / 8);
    case FixedBinary:
      return SizedType(Layout::kFixedBytes, field.type_as_FixedBinary()->size());
    case Binary:
    case Utf8:
      return {Layout::kBytes, 4};
    case LargeBinary:
    case LargeUtf8:
      return {Layout::kBytes, 8};
    case BinaryView:
    case Utf8View:
      return {Layout::kBytesView};
    case Map:
    case List:
      return {Layout::kList, 4};
    case LargeList:
      return {Layout::kList, 8};
    case ListView:
      return {Layout::kListView, 4};
    case LargeListView:
      return {Layout::kListView, 8};
    case FixedList:
      return SizedType(Layout::kFixedList, field.type_as_FixedList()->size());
    case Struct:
      return {Layout::kStruct};
    case RunEnd:
      return {Layout::kRunEnd};
    default:
      BadInput("the Arrow column '{}' has type number {}, which is not supported",
               Shortened(TextOf(field.name()), 80), static_cast<int>(field.type_type()));
  }
}

bool HasRightChildren(const Field& field) {
  switch (field.type.layout) {
    case Layout::kStruct:
      return true;
    case Layout::kList:
    case Layout::kListView:
    case Layout::kFixedList:
      return field.children.size() == 1;
    case Layout::kRunEnd:
      return field.children.size() == 2 && field.children[0].type.layout == Layout::kInteger &&
             !field.children[0].index;
    default:
      return field.children.empty();
  }
}

size_t BufferCount(Layout layout) {
  switch (layout) {
    case Layout::kNull:
    case Layout::kRunEnd:
    case Layout::kStruct:
    case Layout::kFixedList:
      return 0;
    case Layout::kBytes:
    case Layout::kListView:
      return 2;
    default:
      return 1;
  }
}

uint64_t CheckedLength(int64_t length) {
  if (length < 0 || length >= UINT32_MAX) BadInput("an Arrow array cannot have {} rows", length);
  return length;
}

}  // namespace

class IpcStream::Parser {
 public:
  Parser(IpcStream& stream, ExpansionBudget& budget) : stream_(stream), budget_(budget) {}

  void Parse(std::string_view bytes) {
    size_t& at = stream_.size_;
    while (at < bytes.size()) {
      if (LoadAt<uint32_t>(bytes, at, kStreamName) != kContinuation) {
        BadInput("the Arrow stream has no message at byte {}", at);
      }
      const std::string_view metadata =
          Slice(bytes, at + 8, LoadAt<uint32_t>(bytes, at + 4, kStreamName), kStreamName);
      at += 8 + metadata.size();
      if (metadata.empty()) break;
      std::unique_ptr<char[]> aligned = std::make_unique_for_overwrite<char[]>(metadata.size());
      std::ranges::copy(metadata, aligned.get());
      if (!Verifies(aligned.get(), metadata.size())) {
        BadInput("the Arrow message at byte {} is damaged", at - metadata.size() - 8);
      }
      const wire::Message& message = *wire::GetMessage(aligned.get());
      const std::string_view body = Slice(bytes, at, message.body_length(), kStreamName);
      at += body.size();
      ReadMessage(message, body);
      if (message.header_type() == wire::Header::Schema) stream_.owned_.push_back(std::move(aligned));
    }
    if (!has_schema_) BadInput("the Arrow stream has no schema");
  }

 private:
  struct Body {
    std::string_view bytes;
    bool compressed;
    Elements<wire::Node> nodes;
    Elements<wire::Extent> buffers;
    Elements<int64_t> view_buffers;

    Body(const wire::Batch& batch, std::string_view body)
        : bytes(body),
          compressed(batch.compression() != nullptr),
          nodes(batch.nodes(), "an Arrow batch's list of arrays"),
          buffers(batch.buffers(), "an Arrow batch's list of buffers"),
          view_buffers(batch.view_buffers(), "an Arrow batch's list of view buffers") {}
  };

  static bool Verifies(const char* bytes, size_t size) {
    constexpr unsigned kMostDepth = 64;
    if (size >= FLATBUFFERS_MAX_BUFFER_SIZE) return false;
    // Tables can be shared, so their number is held to what the message could store unshared.
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes), size, kMostDepth, size / 4);
    return wire::VerifyMessageBuffer(verifier);
  }

  void ReadMessage(const wire::Message& message, std::string_view body) {
    const wire::Dictionary* const dictionary = message.header_as_Dictionary();
    if (const wire::Schema* schema = message.header_as_Schema(); schema != nullptr && !has_schema_) {
      ReadSchema(*schema);
    } else if (const wire::Batch* batch = message.header_as_Batch(); batch != nullptr && has_schema_) {
      Body reader(*batch, body);
      Array& columns = stream_.batches_.emplace_back(
          Array{&stream_.schema_, stream_.schema_.type, CheckedLength(batch->length())});
      for (const Field& field : stream_.schema_.children)
        columns.children.push_back(ReadArray(field, reader));
    } else if (dictionary != nullptr && dictionary->batch() != nullptr && has_schema_) {
      ReadDictionary(*dictionary, body);
    } else {
      BadInput("the Arrow stream is not one schema followed by dictionaries and record batches");
    }
  }

  void ReadSchema(const wire::Schema& schema) {
    if (schema.big_endian() != 0) BadInput("the Arrow stream is big-endian, which is not supported");
    has_schema_ = true;
    stream_.schema_.type = {Layout::kStruct};
    ReadChildren(schema.fields(), stream_.schema_);
    if (schema.metadata() == nullptr) return;
    for (const wire::Pair* pair : *schema.metadata()) {
      budget_.Charge(TextOf(pair->name()).size());
      stream_.metadata_.emplace(TextOf(pair->name()), TextOf(pair->value()));
    }
  }

  void ReadChildren(const flatbuffers::Vector<flatbuffers::Offset<wire::Field>>* children, Field& parent) {
    if (children == nullptr) return;
    budget_.Charge(children->size(), sizeof(Field));
    parent.children.resize(children->size());  // Once, so that pointers to them hold.
    for (size_t i = 0; i < children->size(); ++i) {
      const wire::Field& stored = *children->Get(i);
      Field& field = parent.children[i];
      field.name = TextOf(stored.name());
      budget_.Charge(field.name.size());
      field.type = TypeOf(stored);
      parent.child_by_name.emplace(field.name, i);
      ReadChildren(stored.children(), field);
      if (!HasRightChildren(field)) {
        BadInput("the Arrow column '{}' has the wrong children for its type", Shortened(field.name, 80));
      }
      if (const wire::Encoding* encoding = stored.encoding()) {
        const wire::Integer* const index = encoding->index();
        field.index =
            index == nullptr ? IntegerType(32, true) : IntegerType(index->bits(), index->is_signed());
        field.index->layout = Layout::kDictionary;
        field.dictionary_id = encoding->dictionary();
        slots_.emplace(field.dictionary_id, Slot{&field});
      }
    }
  }

  void ReadDictionary(const wire::Dictionary& message, std::string_view body) {
    const auto found = slots_.find(message.id());
    if (found == slots_.end()) BadInput("no column of the Arrow stream uses its dictionary {}", message.id());
    Slot& slot = found->second;
    Body reader(*message.batch(), body);
    Array values = ReadArray(*slot.field, slot.field->type, reader);
    if (!message.is_delta() || slot.current == nullptr) slot.current = &stream_.dictionaries_.emplace_back();
    std::vector<uint64_t>& ends = slot.current->ends;
    ends.push_back(values.length + (ends.empty() ? 0 : ends.back()));
    slot.current->parts.push_back(std::move(values));
  }

  Array ReadArray(const Field& field, Body& body) {
    return ReadArray(field, field.index.value_or(field.type), body);
  }

  Array ReadArray(const Field& field, Type type, Body& body) {
    budget_.Charge(sizeof(Array));
    const wire::Node node = body.nodes.Next();
    Array array{&field, type, CheckedLength(node.length())};
    if (type.layout != Layout::kNull && type.layout != Layout::kRunEnd) {
      const std::string_view validity = ReadBuffer(body);
      if (node.nulls() != 0) array.validity = validity;
    }
    for (size_t i = BufferCount(type.layout); i > 0; --i) array.buffers.push_back(ReadBuffer(body));
    if (type.layout == Layout::kBytesView) {
      for (int64_t i = body.view_buffers.Next(); i > 0; --i) array.buffers.push_back(ReadBuffer(body));
    }
    if (type.layout == Layout::kDictionary) {
      array.dictionary = slots_.at(field.dictionary_id).current;
    } else {
      for (const Field& child : field.children) array.children.push_back(ReadArray(child, body));
    }
    return array;
  }

  std::string_view ReadBuffer(Body& body) {
    constexpr std::string_view kWhat = "an Arrow batch";
    const wire::Extent extent = body.buffers.Next();
    if (extent.length() == 0) return {};
    const std::string_view stored = Slice(body.bytes, extent.offset(), extent.length(), kWhat);
    if (!body.compressed) return stored;

    constexpr int64_t kNotCompressed = -1;
    const auto size = LoadAt<int64_t>(stored, 0, kWhat);
    const std::string_view frame = stored.substr(sizeof(size));
    if (size == kNotCompressed) return frame;
    if (size == 0) return {};
    if (decompressor_ == nullptr || !decompressor_->ContinueWith(frame))
      decompressor_ = Decompressor::For(frame);
    if (decompressor_ == nullptr) BadInput("a compressed Arrow buffer is neither LZ4 nor zstd");
    budget_.Charge(size);
    // One byte more, so that the frame is read to its end and its checksum.
    char* const bytes = stream_.owned_.emplace_back(std::make_unique_for_overwrite<char[]>(size + 1)).get();
    if (decompressor_->Read({bytes, static_cast<size_t>(size + 1)}) != static_cast<size_t>(size)) {
      BadInput("a compressed Arrow buffer does not hold the {} bytes that it declares", size);
    }
    return {bytes, static_cast<size_t>(size)};
  }

  struct Slot {
    const Field* field;
    Dictionary* current = nullptr;
  };

  IpcStream& stream_;
  ExpansionBudget& budget_;
  std::unique_ptr<Decompressor> decompressor_;
  bool has_schema_ = false;
  absl::flat_hash_map<int64_t, Slot> slots_;
};

IpcStream::IpcStream(std::string_view bytes, ExpansionBudget& budget) { Parser(*this, budget).Parse(bytes); }

std::string_view IpcStream::Metadata(std::string_view key) const {
  const auto found = metadata_.find(key);
  return found == metadata_.end() ? std::string_view() : found->second;
}

bool StartsIpcStream(std::string_view head) {
  return head.size() >= 8 && LoadAt<uint32_t>(head, 0, kStreamName) == kContinuation;
}

std::optional<std::string_view> SchemaBytes(std::string_view head) {
  if (!StartsIpcStream(head)) return std::nullopt;
  const size_t size = LoadAt<uint32_t>(head, 4, kStreamName);
  return size <= head.size() - 8 ? std::optional(head.substr(8, size)) : std::nullopt;
}

std::string WriteBinaryColumn(std::string_view name, std::span<const std::string_view> values,
                              std::string_view metadata_key, std::string_view metadata_value) {
  const auto append = [](std::string& out, uint32_t word) {
    out.append(reinterpret_cast<const char*>(&word), 4);
  };
  const auto pad = [](std::string& out) { out.resize((out.size() + 7) / 8 * 8); };
  std::string stream;
  flatbuffers::FlatBufferBuilder builder;
  const auto emit = [&](wire::Header kind, flatbuffers::Offset<void> header, std::string_view body) {
    constexpr int16_t kVersion5 = 4;
    builder.Finish(wire::CreateMessage(builder, kVersion5, kind, header, body.size()));
    std::string metadata(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
    pad(metadata);
    append(stream, kContinuation);
    append(stream, metadata.size());
    stream.append(metadata).append(body);
    builder.Clear();
  };

  const std::vector<flatbuffers::Offset<wire::Field>> no_children;
  const std::vector fields = {wire::CreateFieldDirect(builder, std::string(name).c_str(), false,
                                                      wire::Type::Binary, wire::CreatePlain(builder).Union(),
                                                      0, &no_children)};
  const std::vector metadata = {wire::CreatePairDirect(builder, std::string(metadata_key).c_str(),
                                                       std::string(metadata_value).c_str())};
  emit(wire::Header::Schema, wire::CreateSchemaDirect(builder, 0, &fields, &metadata).Union(), {});

  std::string body;
  std::string bytes;
  append(body, 0);
  for (const std::string_view value : values) append(body, bytes.append(value).size());
  std::vector<wire::Extent> buffers = {{0, 0}, {0, std::ssize(body)}};
  pad(body);
  buffers.emplace_back(std::ssize(body), std::ssize(bytes));
  pad(body.append(bytes));
  const std::vector<wire::Node> nodes = {{std::ssize(values), 0}};
  emit(wire::Header::Batch, wire::CreateBatchDirect(builder, std::ssize(values), &nodes, &buffers).Union(),
       body);
  append(stream, kContinuation);
  append(stream, 0);
  return stream;
}

}  // namespace gpusym::arrow
