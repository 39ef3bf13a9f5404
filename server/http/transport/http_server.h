// HTTP/1.1 and TLS on Beast and Asio. This folder is the only one that includes them.
#pragma once

#include <memory>

#include "server/runtime/config.h"
#include "server/runtime/worker_pool.h"

namespace gpusym::server {

class Router;

class HttpServer {
 public:
  // Listens at once. Throws if the address or the TLS files are unusable.
  HttpServer(const ServerConfig& config, Router& router);
  // Cuts every connection, and waits for the handlers that are running.
  ~HttpServer();

  // With the port that was picked, if the configuration said 0.
  Address address() const;
  size_t connections() const;

  // Closes the port and the idle connections. The others close after their answer.
  void StopAccepting();
  // False if connections remain at the deadline.
  bool WaitUntilIdle(Clock::time_point deadline) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpusym::server
