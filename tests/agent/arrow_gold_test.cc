// Streams that Arrow's C++ library wrote, against the JSON that describes their values.
#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <map>

#include "symbolizer/base/bytes.h"
#include "symbolizer/base/text.h"
#include "symbolizer/formats/arrow/ipc_stream.h"
#include "tests/support/files.h"

namespace gpusym::arrow {
namespace {

using Json = simdjson::dom::element;

// 64-bit integers are written as strings.
int64_t IntegerIn(Json number) {
  if (number.is_bool()) return number.get_bool().value() ? 1 : 0;
  if (!number.is_string()) return number.get_int64().value();
  const std::string_view text = number.get_string().value();
  return text.starts_with('-') ? *ParseNumber<int64_t>(text)
                               : static_cast<int64_t>(*ParseNumber<uint64_t>(text));
}

std::string BytesIn(Json text, bool is_hex) {
  const std::string written(text.get_string().value());
  return is_hex ? absl::HexStringToBytes(written) : written;
}

class GoldValues {
 public:
  explicit GoldValues(Json file) {
    if (file["dictionaries"].error() != simdjson::SUCCESS) return;
    for (const Json entry : file["dictionaries"])
      dictionaries_[IntegerIn(entry["id"])] = entry["data"]["columns"].at(0);
  }

  // Compares one row of a column, and all that it holds.
  void Expect(Value actual, Json field, Json column, int64_t row, bool is_entry = false) {
    const auto cell = [&](std::string_view buffer, int64_t at) { return column[buffer].at(at).value(); };
    const auto child = [&](Value value, size_t index, int64_t at) {
      Expect(value, field["children"].at(index), column["children"].at(index), at);
    };
    const std::string_view type = field["type"]["name"];
    if (type == "runendencoded") {
      int64_t run = 0;
      while (IntegerIn(column["children"].at(0)["DATA"].at(run)) <= row) ++run;
      return child(actual, 1, run);
    }
    if (IntegerIn(cell("VALIDITY", row)) == 0) {
      EXPECT_TRUE(actual.is_null());
      return;
    }
    if (!is_entry && field["dictionary"].error() == simdjson::SUCCESS) {
      return Expect(actual, field, dictionaries_.at(IntegerIn(field["dictionary"]["id"])),
                    IntegerIn(cell("DATA", row)), true);
    }
    ASSERT_FALSE(actual.is_null());
    ++compared_;
    if (type == "int" || type == "bool") {
      EXPECT_EQ(actual.Integer(), IntegerIn(cell("DATA", row)));
    } else if (type == "floatingpoint") {
      const std::string_view bytes = actual.Bytes();
      EXPECT_NEAR(bytes.size() == 4 ? LoadAt<float>(bytes, 0, "") : LoadAt<double>(bytes, 0, ""),
                  cell("DATA", row).get_double().value(), 1e-3);
    } else if (type == "utf8" || type == "fixedsizebinary") {
      EXPECT_EQ(actual.Bytes(), BytesIn(cell("DATA", row), type != "utf8"));
    } else if (type == "utf8view" || type == "binaryview") {
      const Json view = cell("VIEWS", row);
      const int64_t size = IntegerIn(view["SIZE"]);
      EXPECT_EQ(actual.Bytes(),
                size <= 12 ? BytesIn(view["INLINED"], type == "binaryview")
                           : BytesIn(cell("VARIADIC_DATA_BUFFERS", IntegerIn(view["BUFFER_INDEX"])), true)
                                 .substr(IntegerIn(view["OFFSET"]), size));
    } else if (type == "struct") {
      for (size_t i = 0; i < field["children"].get_array().size(); ++i) {
        child(actual.Member(field["children"].at(i)["name"]), i, row);
      }
    } else {
      const int64_t fixed = type == "fixedsizelist" ? IntegerIn(field["type"]["listSize"]) : 0;
      const int64_t first = fixed > 0 ? row * fixed : IntegerIn(cell("OFFSET", row));
      const int64_t size = fixed > 0        ? fixed
                           : type == "list" ? IntegerIn(cell("OFFSET", row + 1)) - first
                                            : IntegerIn(cell("SIZE", row));
      const Items items = actual.List();
      ASSERT_EQ(items.size, size);
      for (int64_t i = 0; i < size; ++i) child(items[i], 0, first + i);
    }
  }

  size_t compared() const { return compared_; }

 private:
  std::map<int64_t, Json> dictionaries_;
  size_t compared_ = 0;
};

TEST(ArrowGoldTest, EveryValueOfEveryStream) {
  SKIP_WITHOUT_SHARED_DATA();
  size_t files = 0;
  for (std::filesystem::path path : std::filesystem::directory_iterator(testing::Shared("data/arrow"))) {
    if (path.extension() != ".stream") continue;
    SCOPED_TRACE(path);
    const std::string bytes = testing::ReadFile(path);
    const std::string gzipped = testing::ReadFile(path.replace_extension(".json.gz"));
    const Input input{.bytes = gzipped};
    simdjson::dom::parser parser;
    const Json gold = parser.parse(simdjson::padded_string(InputStream(input, {}).PeekAll()));
    ExpansionBudget budget({});
    const IpcStream stream(bytes, budget);
    EXPECT_EQ(stream.size(), bytes.size());
    ASSERT_EQ(stream.batches().size(), gold["batches"].get_array().size());

    GoldValues values(gold);
    for (size_t index = 0; index < stream.batches().size(); ++index) {
      const Array& batch = stream.batches()[index];
      const Json expected = gold["batches"].at(index);
      ASSERT_EQ(batch.length, IntegerIn(expected["count"]));
      ASSERT_EQ(batch.children.size(), expected["columns"].get_array().size());
      for (size_t column = 0; column < batch.children.size(); ++column) {
        Cursor cursor(&batch.children[column]);
        for (uint64_t row = 0; row < batch.length; ++row) {
          cursor.MoveTo(row);
          EXPECT_EQ(cursor.value(), batch.children[column][row]);
          values.Expect(cursor.value(), gold["schema"]["fields"].at(column), expected["columns"].at(column),
                        row);
        }
      }
    }
    EXPECT_GT(values.compared(), 0);
    ++files;
  }
  EXPECT_EQ(files, 13);
}

}  // namespace
}  // namespace gpusym::arrow
