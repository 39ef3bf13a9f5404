#include "server/http/transport/http_server.h"

#include <fmt/chrono.h>

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>
#include <list>

#include "server/http/transport/connection.h"
#include "server/runtime/log.h"
#include "symbolizer/base/file.h"

namespace gpusym::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

constexpr std::chrono::milliseconds kTick{100};

// One I/O thread and its connections.
class Loop {
 public:
  Loop(LoopContext context, std::atomic<size_t>& open) : context_(std::move(context)), open_(open) {
    Tick();
    thread_ = std::jthread([this] { context_.io->run(); });
    pthread_setname_np(thread_.native_handle(), "http");
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): a thread that cannot be told to stop could never be joined.
  ~Loop() {
    Post([this] { stopping_ = true; });
  }

  asio::io_context& io() const { return *context_.io; }
  void Post(std::function<void()> action) const { asio::post(io(), std::move(action)); }
  void Drain() {
    Post([this] { context_.draining = true; });
  }

  // From any thread.
  void Adopt(Socket socket) {
    ++open_;
    asio::post(io(), [this, socket = std::move(socket)]() mutable {
      if (open_ > context_.config.max_connections) CutMostIdle();
      const auto added = connections_.emplace(connections_.end(), context_, std::move(socket));
      added->Start([this, added] {
        connections_.erase(added);
        --open_;
      });
    });
  }

 private:
  // To refuse the newcomer instead would let idle clients lock health checks out.
  void CutMostIdle() {
    Connection* idlest = nullptr;
    for (Connection& connection : connections_) {
      if (!connection.waits_for_client()) continue;
      if (idlest == nullptr || connection.last_progress() < idlest->last_progress()) idlest = &connection;
    }
    if (idlest == nullptr) return;
    idlest->Cut();
    Log(LogLevel::kDebug, "closed an idle connection to make room (--max-connections)");
  }

  void Tick() {
    context_.date_header = fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(time(nullptr)));
    const Clock::time_point now = Clock::now();
    for (Connection& connection : connections_) stopping_ ? connection.Cut() : connection.CheckDeadline(now);
    if (stopping_ && connections_.empty()) return;
    timer_.expires_after(kTick);
    timer_.async_wait([this](error_code) { Tick(); });
  }

  LoopContext context_;
  std::atomic<size_t>& open_;
  Timer timer_{context_.io->get_executor()};
  std::list<Connection> connections_;
  bool stopping_ = false;
  std::jthread thread_;
};

std::unique_ptr<asio::ssl::context> MakeTlsContext(const ServerConfig& config) {
  if (config.tls_cert.empty()) return nullptr;
  auto tls = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* const native = tls->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // OpenSSL's default would ask the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return -1; });
  const auto load = [](const std::string& file, std::string_view what, const auto& use) {
    const FileBytes pem(file);
    try {
      use(asio::buffer(pem.view()));
    } catch (const boost::system::system_error& error) {
      BadInput("{}: not {}: {}", file, what, error.code().message());
    }
  };
  load(config.tls_cert, "a PEM certificate (--tls-cert)", [&](auto pem) { tls->use_certificate_chain(pem); });
  load(config.tls_key, "the certificate's unencrypted PEM key (--tls-key)",
       [&](auto pem) { tls->use_private_key(pem, asio::ssl::context::pem); });
  if (SSL_CTX_check_private_key(native) != 1)
    BadInput("{}: not the certificate's key (--tls-key)", config.tls_key);
  if (!config.tls_client_ca.empty()) {
    load(config.tls_client_ca, "a PEM certificate (--tls-client-ca)",
         [&](auto pem) { tls->add_certificate_authority(pem); });
    // A wrong certificate fails here. The router refuses a missing one, except on health checks.
    tls->set_verify_mode(asio::ssl::verify_peer);
    constexpr unsigned char kSessionContext[] = "gpusym";  // Resuming a verified session needs one.
    SSL_CTX_set_session_id_context(native, kSessionContext, sizeof kSessionContext);
  }
  return tls;
}

}  // namespace

struct HttpServer::State {
  void Listen(const ServerConfig& config) {
    address = ParseAddress(config.http, "--http");
    asio::io_context& io = loops.front().io();
    try {
      const auto found =
          asio::ip::basic_resolver<tcp, Executor>(io).resolve(address.host, std::to_string(address.port));
      // "localhost" may give ::1 first, where a container has no IPv6.
      const auto v4 = std::find_if(found.begin(), found.end(),
                                   [](const auto& entry) { return entry.endpoint().address().is_v4(); });
      acceptor.emplace(io, (v4 != found.end() ? v4 : found.begin())->endpoint());
    } catch (const boost::system::system_error& error) {
      Fail(ErrorKind::kUnavailable, "cannot listen on {} (--http): {}", config.http, error.code().message());
    }
    address.port = acceptor->local_endpoint().port();
    acceptor->non_blocking(true);
    pause.emplace(io);
    loops.front().Post([this] { Accept(); });
  }

  void Accept() {
    if (!acceptor) return;
    Loop& loop = loops[accepted++ % loops.size()];
    acceptor->async_accept(loop.io(), [this, &loop](error_code error, Socket socket) {
      if (!acceptor) return;
      if (!error) {
        loop.Adopt(std::move(socket));
        AcceptWaiting();
        return Accept();
      }
      Log(LogLevel::kWarn, "cannot accept a connection", {{"error", error.message()}});
      pause->expires_after(kTick);
      pause->async_wait([this](error_code cancelled) {
        if (!cancelled) Accept();
      });
    });
  }

  // One connection for each turn of a busy loop would leave a health check behind a whole crowd.
  void AcceptWaiting() {
    constexpr int kMostAtOnce = 256;
    for (int i = 0; i < kMostAtOnce; ++i, ++accepted) {
      Loop& loop = loops[accepted % loops.size()];
      error_code none;
      Socket socket = acceptor->accept(loop.io(), none);
      if (none) return;
      loop.Adopt(std::move(socket));
    }
  }

  std::unique_ptr<asio::ssl::context> tls;
  std::atomic<size_t> open = 0;
  Address address;
  // These three belong to the first loop's thread.
  std::optional<asio::basic_socket_acceptor<tcp, Executor>> acceptor;
  std::optional<Timer> pause;
  size_t accepted = 0;
  std::deque<Loop> loops;
};

HttpServer::HttpServer(const ServerConfig& config, Router& router) : state_(std::make_unique<State>()) {
  state_->tls = MakeTlsContext(config);
  const uint32_t threads = config.io_threads > 0 ? config.io_threads : std::min(UsableCores(), 4U);
  for (uint32_t i = 0; i < threads; ++i) {
    state_->loops.emplace_back(LoopContext{config, router, state_->tls.get()}, state_->open);
  }
  state_->Listen(config);
}

// NOLINTNEXTLINE(bugprone-exception-escape): as for ~Loop.
HttpServer::~HttpServer() { StopAccepting(); }

Address HttpServer::address() const { return state_->address; }

size_t HttpServer::connections() const { return state_->open; }

void HttpServer::StopAccepting() {
  std::promise<void> closed;
  std::future<void> done = closed.get_future();
  asio::post(state_->loops.front().io(), [this, closed = std::move(closed)]() mutable {
    state_->acceptor.reset();
    state_->pause.reset();
    closed.set_value();
  });
  done.wait();
  for (Loop& loop : state_->loops) loop.Drain();
}

bool HttpServer::WaitUntilIdle(Clock::time_point deadline) const {
  while (state_->open > 0 && Clock::now() < deadline) std::this_thread::sleep_for(kTick / 10);
  return state_->open == 0;
}

}  // namespace gpusym::server
