#pragma once

#include <google/protobuf/descriptor.h>

namespace gpusym::server {

// The API's .proto files with their comments, which generated code leaves out. Built on first use.
const google::protobuf::DescriptorPool& ApiSchema();

}  // namespace gpusym::server
