#include "server/api/schema.h"

#include <google/protobuf/descriptor.pb.h>

#include "symbolizer/base/embedded.h"

namespace gpusym {

EmbeddedFiles SchemaFiles();  // Made by server/CMakeLists.txt.

namespace server {

const google::protobuf::DescriptorPool& ApiSchema() {
  static const auto* const pool = [] {
    const std::string_view bytes = SchemaFiles().front().bytes;
    google::protobuf::FileDescriptorSet files;
    files.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    auto* built = new google::protobuf::DescriptorPool;
    for (const auto& file : files.file()) built->BuildFile(file);
    return built;
  }();
  return *pool;
}

}  // namespace server
}  // namespace gpusym
