#pragma once

#include <grpcpp/generic/async_generic_service.h>

namespace gpusym::server {

// Ends a call at once, and deletes itself.
class Refusal final : public grpc::ServerGenericBidiReactor {
 public:
  Refusal(grpc::StatusCode code, const std::string& message) { Finish({code, message}); }
  void OnDone() override { delete this; }
};

}  // namespace gpusym::server
