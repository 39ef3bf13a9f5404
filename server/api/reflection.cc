#include "server/api/reflection.h"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "server/api/schema.h"
#include "symbolizer/base/error.h"

namespace gpusym::server {
namespace {

using google::protobuf::FileDescriptor;

// Field numbers of grpc.reflection.v1.
enum Question : uint32_t { kFileByName = 3, kFileWithSymbol = 4, kListServices = 7 };
enum Reply : uint32_t { kOriginalRequest = 2, kFiles = 4, kServices = 6, kError = 7 };

void WriteFileAndImports(const FileDescriptor* file, protozero::pbf_writer& reply) {
  protozero::pbf_writer files(reply, kFiles);
  std::vector<const FileDescriptor*> needed = {file};
  for (size_t next = 0; next < needed.size(); ++next) {
    google::protobuf::FileDescriptorProto proto;
    needed[next]->CopyTo(&proto);
    needed[next]->CopyJsonNameTo(&proto);
    needed[next]->CopySourceCodeInfoTo(&proto);
    files.add_bytes(1, proto.SerializeAsString());
    for (int i = 0; i < needed[next]->dependency_count(); ++i) {
      const FileDescriptor* imported = needed[next]->dependency(i);
      if (std::ranges::count(needed, imported) == 0) needed.push_back(imported);
    }
  }
}

}  // namespace

std::string AnswerReflection(std::string_view request) {
  const FileDescriptor* file = nullptr;
  bool list = false;
  try {
    for (protozero::pbf_reader reader(request.data(), request.size()); reader.next();) {
      if (reader.wire_type() != protozero::pbf_wire_type::length_delimited) throw protozero::exception();
      const uint32_t question = reader.tag();
      const std::string name = reader.get_string();
      if (question == kFileByName) file = ApiSchema().FindFileByName(name);
      if (question == kFileWithSymbol) file = ApiSchema().FindFileContainingSymbol(name);
      if (question == kListServices) list = true;
    }
  } catch (const protozero::exception&) {
    BadInput("the message is not a valid ServerReflectionRequest");
  }
  std::string wire;
  protozero::pbf_writer reply(wire);
  reply.add_bytes(kOriginalRequest, request.data(), request.size());
  if (list) {
    protozero::pbf_writer services(reply, kServices);
    for (const char* name : {"gpusym.v1.Symbolizer", "grpc.health.v1.Health"}) {
      protozero::pbf_writer(services, 1).add_string(1, name);
    }
  } else if (file != nullptr) {
    WriteFileAndImports(file, reply);
  } else {
    constexpr int kNotFound = 5;
    protozero::pbf_writer error(reply, kError);
    error.add_int32(1, kNotFound);
    error.add_string(2, "no such file, symbol or extension");
  }
  return wire;
}

}  // namespace gpusym::server
