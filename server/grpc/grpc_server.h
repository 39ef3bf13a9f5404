// The gRPC port. One generic service takes every call, checks its token, and routes it by name.
#pragma once

#include <memory>

#include "server/api/api.h"
#include "server/runtime/tokens.h"

namespace gpusym::server {

class GrpcServer {
 public:
  // Listens at once. Throws if the address or the TLS files are unusable.
  GrpcServer(const Api& api, const Tokens& tokens);
  ~GrpcServer();

  // With the port that was picked, if the configuration said 0.
  Address address() const;
  // Closes the port, and cancels the calls that have not ended by the deadline.
  void Drain(Clock::time_point deadline);

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace gpusym::server
