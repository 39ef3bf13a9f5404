// In the write path: every call goes to Parca, and a copy of what Parca accepts is enriched.
#pragma once

#include "server/pipeline/enricher.h"
#include "server/sidecar/backend.h"
#include "server/sidecar/parca.h"

namespace gpusym::server {

class Forwarder final : public Backend {
 public:
  // Enriched samples go through `own_calls`, so that they cannot hold up or break the agents' connection.
  Forwarder(const Services& services, const Parca& parca, const Parca& own_calls, WriteQueue::Options queue);

  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* context) override;
  Exported Export(std::string request, const Pairs& headers) override;
  void Drain(Clock::time_point deadline) override;

 private:
  class Copier;

  void KeepThenAnswer(const std::shared_ptr<WriteCopy>& copy, std::function<void()> answer);
  void Keep(Write write);
  bool AcceptedAll(std::string_view export_response);

  const Services& services_;
  const Parca& parca_;
  const std::string own_id_;
  AgentCallMetrics calls_;
  Enricher enricher_;
  WorkerPool intake_;
};

}  // namespace gpusym::server
