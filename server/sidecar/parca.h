// The connection to the operator's Parca. No request can name another host.
#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <stop_token>

#include "server/http/route.h"
#include "server/sidecar/parca_options.h"

namespace gpusym::server {

// Whether a header belongs to the call rather than to one connection, and gRPC can send it.
bool IsEndToEnd(std::string_view key, std::string_view value);

class Parca {
 public:
  // Throws kBadUsage on bad flags. It connects on first use, and again whenever it has to.
  // With `keeps_tokens`, a caller's token is gpusym's own and is not passed on.
  Parca(const ParcaOptions& options, bool keeps_tokens);

  // Adds the caller's headers and the operator's, which win.
  void AddHeaders(const Pairs& callers, grpc::ClientContext& context) const;
  // gRPC fails calls at once until its next attempt to connect, even if Parca is back. So if the last attempt
  // failed, this starts another and returns true, and the caller should wait kConnectTime before calling.
  bool Reconnect() const;
  static constexpr std::chrono::milliseconds kConnectTime{100};
  grpc::GenericStub& stub() const { return *stub_; }

  struct Reply {
    grpc::Status status;
    std::string body;
  };
  // A unary call that waits for at most --parca-timeout.
  Reply Call(const std::string& method, std::string request, const Pairs& callers = {},
             const std::stop_token& stop = {}) const;
  // For a message: "Parca at parca:7070: UNAVAILABLE: ...".
  std::string Explain(const grpc::Status& status) const;

 private:
  const ParcaOptions options_;
  const bool keeps_tokens_;
  Pairs own_headers_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<grpc::GenericStub> stub_;
};

}  // namespace gpusym::server
