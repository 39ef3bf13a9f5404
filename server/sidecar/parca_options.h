// How to reach the operator's Parca. `serve` and the commands that take --query share these flags.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "server/runtime/flag.h"

namespace gpusym::server {

struct ParcaOptions {
  std::string address;  // Empty: there is no Parca.
  bool tls = false;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_server_name;
  std::string token_file;
  std::vector<std::string> headers;
  std::chrono::milliseconds timeout = std::chrono::seconds(30);

  bool uses_tls() const {
    return tls || !tls_ca.empty() || !tls_cert.empty() || !tls_key.empty() || !tls_server_name.empty();
  }
};

inline std::vector<Flag> Flags(ParcaOptions& options) {
  return {
      {"--parca", &options.address, "Parca's gRPC address", "HOST:PORT"},
      {"--parca-tls", &options.tls, "Use TLS towards Parca; the four flags below imply it"},
      {"--parca-tls-ca", &options.tls_ca, "Trust these authorities instead of the system's", "FILE"},
      {"--parca-tls-cert", &options.tls_cert, "A client certificate to show Parca", "FILE"},
      {"--parca-tls-key", &options.tls_key, "Its private key", "FILE"},
      {"--parca-tls-server-name", &options.tls_server_name, "The name on Parca's certificate", "NAME"},
      {"--parca-token-file", &options.token_file, "The bearer token to send Parca", "FILE"},
      {"--parca-header", &options.headers, "Send this with every call, such as a tenant", "KEY=VALUE"},
      {"--parca-timeout", &options.timeout, "For gpusym's own calls; forwarded ones keep their deadline"},
  };
}

}  // namespace gpusym::server
