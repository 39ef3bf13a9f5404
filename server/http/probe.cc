#include "server/http/probe.h"

#include <openssl/bio.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>

#include "symbolizer/base/error.h"
#include "symbolizer/base/text.h"

namespace gpusym::server {

void ProbeReadiness(const ServerConfig& config) {
  constexpr int kTimeoutSeconds = 3;
  constexpr unsigned kNapMilliseconds = 5;
  Address address = ParseAddress(config.http, "--http");
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  const std::string where = ToString(address);

  // The certificate is not checked: it names the public host, and the probe sends nothing secret.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const std::unique_ptr<BIO, decltype(&BIO_free_all)> stream(
      config.tls_cert.empty() ? BIO_new(BIO_s_connect()) : BIO_new_ssl_connect(tls.get()), BIO_free_all);
  BIO_set_conn_hostname(stream.get(), where.c_str());
  BIO_set_nbio(stream.get(), 1);

  const time_t deadline = time(nullptr) + kTimeoutSeconds;
  const auto complete = [&](const auto& step) {
    while (step() <= 0) {
      if (!BIO_should_retry(stream.get()) || BIO_wait(stream.get(), deadline, kNapMilliseconds) <= 0) {
        Fail(ErrorKind::kUnavailable, "no gpusym server answers at {}", where);
      }
    }
  };
  std::array<char, 256> reply{};
  complete([&] { return BIO_puts(stream.get(), "GET /readyz HTTP/1.0\r\n\r\n"); });
  complete([&] { return BIO_read(stream.get(), reply.data(), reply.size() - 1); });
  const std::string_view text = reply.data();
  if (!text.starts_with("HTTP/1.1 200 ")) {
    Fail(ErrorKind::kUnavailable, "the server at {} is not ready: {}", where,
         Shortened(text.substr(0, text.find('\r')), 80));
  }
}

}  // namespace gpusym::server
