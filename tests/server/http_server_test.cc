#include "server/http/transport/http_server.h"

#include <gmock/gmock.h>

#include <latch>

#include "server/http/router.h"
#include "symbolizer/base/compression.h"
#include "tests/server/raw_client.h"
#include "tests/support/files.h"

namespace gpusym::server {
namespace {

using testing::Get;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Post;
using testing::PostHead;
using testing::RawClient;
using testing::RawResponse;
using namespace std::chrono_literals;

bool Eventually(const std::function<bool()>& holds) {
  const Clock::time_point deadline = Clock::now() + 60s;
  while (!holds() && Clock::now() < deadline) std::this_thread::sleep_for(2ms);
  return holds();
}

class Http : public ::testing::Test {
 protected:
  static constexpr ByteLimit kBodyLimit = {500'000, "--max-test-bytes"};

  void Start(const std::vector<std::string>& tokens = {}) {
    tokens_ = Tokens(tokens);
    budget_.emplace(config_.memory_budget);
    router_.emplace(Routes(), config_, tokens_, *budget_, metrics_);
    server_.emplace(config_, *router_);
  }
  RawClient Connect() { return RawClient(server_->address().port); }
  RawResponse Ask(std::string_view request) {
    if (!server_) Start();
    return Connect().Send(request).Receive();
  }

  std::vector<Route> Routes() {
    const auto text = [](std::string body) {
      return HttpResponse{.content_type = "text/plain", .body = std::move(body)};
    };
    const auto echo = [=](HttpRequest& request) {
      DecodeBody(request, kBodyLimit);
      return text(request.body);
    };
    const auto cached = [=, this](HttpRequest& request) {
      ++computed_;
      return text(std::string(request.Parameter("q")) + std::string(1000, '.'));
    };
    const auto blocked = [=, this](HttpRequest&) {
      release_.wait();
      return text("released");
    };
    const auto item = [=](HttpRequest& request) {
      HttpResponse response = text(std::string(request.Parameter("name")));
      response.headers.emplace_back("X-Name", response.body);
      return response;
    };
    return {
        {.method = "GET",
         .path = "/healthz",
         .handle = [=](HttpRequest&) { return text("ok"); },
         .access = Access::kProbe},
        {.method = "POST", .path = "/echo", .handle = echo, .pool = &pool_, .max_body = kBodyLimit},
        {.method = "GET",
         .path = "/cached",
         .handle = cached,
         .pool = &pool_,
         .cache_control = "max-age=1",
         .parameters = {{"q"}}},
        {.method = "GET", .path = "/blocked", .handle = blocked, .pool = &pool_},
        {.method = "GET", .path = "/items/{name}", .handle = item},
        {.method = "GET",
         .path = "/huge",
         .handle = [=](HttpRequest&) { return text(std::string(32 << 20, 'x')); }},
        {.method = "GET",
         .path = "/bug",
         .handle = [](HttpRequest&) -> HttpResponse { throw std::logic_error("private"); }},
    };
  }

  ServerConfig config_{.http = "127.0.0.1:0", .io_threads = 2};
  std::atomic<int> computed_ = 0;
  std::latch release_{1};
  Tokens tokens_;
  Metrics metrics_;
  std::optional<MemoryBudget> budget_;
  WorkerPool pool_{{.max_queued = 8}};
  std::optional<Router> router_;
  std::optional<HttpServer> server_;
};

TEST_F(Http, AnswersPipelinedRequestsInOrder) {
  Start();
  RawClient client = Connect();
  client.Send(Post("/echo", "one") + Get("/healthz") + Post("/echo", "two"));
  for (const char* expected : {"one", "ok", "two"}) EXPECT_EQ(client.Receive().body, expected);
}

TEST_F(Http, ReadsARequestThatArrivesByteByByte) {
  Start();
  RawClient client = Connect();
  for (const char byte : Post("/echo", "slow")) {
    client.Send({&byte, 1});
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(client.Receive().body, "slow");
}

TEST_F(Http, ReadsAChunkedBody) {
  EXPECT_EQ(
      Ask("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").body,
      "abc");
}

TEST_F(Http, ClosesAfterAnHttp10Request) {
  Start();
  RawClient client = Connect();
  EXPECT_EQ(client.Send("GET /healthz HTTP/1.0\r\n\r\n").Receive().body, "ok");
  EXPECT_TRUE(client.ClosedByServer());
}

TEST_F(Http, HeadHasTheLengthButNoBody) {
  Start();
  RawClient client = Connect();
  EXPECT_EQ(client.Send("HEAD /healthz HTTP/1.1\r\n\r\n").Receive(false).Header("Content-Length"), "2");
  EXPECT_EQ(client.Send(Get("/healthz")).Receive().status, 200);
}

TEST_F(Http, InvitesAnExpectedBody) {
  Start();
  RawClient client = Connect();
  EXPECT_EQ(client.Send(PostHead("/echo", 3, "Expect: 100-continue\r\n")).Receive().status, 100);
  EXPECT_EQ(client.Send("abc").Receive().body, "abc");
}

TEST_F(Http, RefusesAnExpectedBodyBeforeItIsSent) {
  EXPECT_EQ(Ask(PostHead("/echo", kBodyLimit.bytes + 1, "Expect: 100-continue\r\n")).status, 413);
}

TEST_F(Http, TakesABodyAtTheLimitAndNamesTheFlagBeyondIt) {
  EXPECT_EQ(Ask(Post("/echo", std::string(kBodyLimit.bytes, 'x'))).body.size(), kBodyLimit.bytes);
  EXPECT_THAT(Ask(Post("/echo", std::string(kBodyLimit.bytes + 1, 'x'))).body, HasSubstr("--max-test-bytes"));
}

TEST_F(Http, AClientThatSendsEverythingFirstStillGetsItsRefusal) {
  EXPECT_EQ(Ask(Post("/echo", std::string(20 << 20, 'x'))).status, 413);
}

TEST_F(Http, LimitsAChunkedBody) {
  EXPECT_EQ(
      Ask("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n" + std::string(0xfffff, 'x'))
          .status,
      413);
}

TEST_F(Http, LimitsHeadersFromBothSides) {
  config_.max_header_bytes = 10'000;
  const size_t room = config_.max_header_bytes - Get("/healthz", "X: \r\n").size();
  EXPECT_EQ(Ask(Get("/healthz", "X: " + std::string(room, 'x') + "\r\n")).status, 200);
  EXPECT_THAT(Ask(Get("/healthz", "X: " + std::string(room + 1, 'x') + "\r\n")).body,
              HasSubstr("--max-header-bytes"));
}

TEST_F(Http, LimitsAnEndlessChunkLine) {
  EXPECT_EQ(
      Ask("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;" + std::string(200'000, 'x')).status,
      431);
}

TEST_F(Http, WhatIsNotHttpIsA400) {
  EXPECT_THAT(Ask("\x16\x03\x01 hello\r\n\r\n").body, HasSubstr("bad_request"));
}

TEST_F(Http, AnUnknownPathIsA404AndAWrongMethodA405) {
  EXPECT_EQ(Ask(Get("/nothing")).status, 404);
  const RawResponse wrong = Ask(Get("/echo"));
  EXPECT_EQ(wrong.status, 405);
  EXPECT_EQ(wrong.Header("Allow"), "POST");
}

TEST_F(Http, ABugIsA500ThatRevealsNothing) {
  const RawResponse response = Ask(Get("/bug"));
  EXPECT_EQ(response.status, 500);
  EXPECT_THAT(response.body, Not(HasSubstr("private")));
}

TEST_F(Http, DecodesQueriesAsBrowsersWriteThem) {
  EXPECT_THAT(Ask(Get("/cached?q=a+b%2B|[c]")).body, ::testing::StartsWith("a b+|[c]."));
}

TEST_F(Http, RefusesAnUnknownParameterOrABrokenEscape) {
  EXPECT_THAT(Ask(Get("/cached?r=1")).body, HasSubstr("/cached takes q"));
  EXPECT_EQ(Ask(Get("/cached?q=%zz")).status, 400);
}

TEST_F(Http, ALineBreakInAValueStartsNoHeader) {
  const RawResponse response = Ask(Get("/items/a%0D%0AEvil:%20yes"));
  EXPECT_EQ(response.body, "a\r\nEvil: yes");
  EXPECT_EQ(response.Header("Evil"), "");
}

TEST_F(Http, CompressesOnlyForAClientThatAcceptsIt) {
  const std::string plain = Ask(Get("/cached", "Accept-Encoding: gzip;q=0\r\n")).body;
  EXPECT_EQ(plain, std::string(1000, '.'));
  const RawResponse packed = Ask(Get("/cached", "Accept-Encoding: br, gzip;q=0.5\r\n"));
  EXPECT_EQ(packed.Header("Content-Encoding"), "gzip");
  EXPECT_EQ(Ask(Post("/echo", packed.body, "Content-Encoding: gzip\r\n")).body, plain);
}

TEST_F(Http, LimitsWhatABodyDecodesTo) {
  EXPECT_EQ(
      Ask(Post("/echo", Gzip(std::string(kBodyLimit.bytes + 1, 'x')), "Content-Encoding: gzip\r\n")).status,
      413);
}

TEST_F(Http, AMatchingEtagGivesA304) {
  const std::string condition = "If-None-Match: " + Ask(Get("/cached?q=1")).Header("ETag") + "\r\n";
  EXPECT_EQ(Ask(Get("/cached?q=1", condition)).status, 304);
  EXPECT_EQ(Ask(Get("/cached?q=2", condition)).status, 200);
}

TEST_F(Http, CacheHitsAndHealthChecksNeedNoWorker) {
  Ask(Get("/cached"));
  RawClient blocker = Connect();
  blocker.Send(Get("/blocked"));
  EXPECT_EQ(Ask(Get("/cached")).status, 200);
  EXPECT_EQ(Ask(Get("/healthz")).status, 200);
  EXPECT_EQ(computed_, 1);
  release_.count_down();
  EXPECT_EQ(blocker.Receive().body, "released");
}

TEST_F(Http, ACachedAnswerStillNeedsTheToken) {
  Start({"secret"});
  EXPECT_EQ(Ask(Get("/cached", "Authorization: Bearer secret\r\n")).status, 200);
  EXPECT_EQ(Ask(Get("/cached")).Header("WWW-Authenticate"), "Bearer");
  EXPECT_EQ(Ask(Get("/healthz")).status, 200);
}

TEST_F(Http, CorsIsOffByDefault) {
  EXPECT_EQ(Ask(Get("/healthz", "Origin: https://a.example\r\n")).Header("Access-Control-Allow-Origin"), "");
}

TEST_F(Http, CorsAllowsOnlyTheNamedOriginsAndAPreflightNeedsNoToken) {
  config_.cors_origins = {"https://a.example/"};
  Start({"secret"});
  const RawResponse preflight = Ask("OPTIONS /echo HTTP/1.1\r\nOrigin: https://a.example\r\n\r\n");
  EXPECT_EQ(preflight.status, 204);
  EXPECT_EQ(preflight.Header("Access-Control-Allow-Origin"), "https://a.example");
  EXPECT_EQ(Ask(Get("/healthz", "Origin: https://b.example\r\n")).Header("Access-Control-Allow-Origin"), "");
}

TEST_F(Http, OnlyAnAllowedSiteMayPost) {
  config_.cors_origins = {"https://a.example"};
  EXPECT_EQ(Ask(Post("/echo", "x", "Sec-Fetch-Site: cross-site\r\nOrigin: https://a.example\r\n")).status,
            200);
  EXPECT_EQ(Ask(Post("/echo", "x", "Sec-Fetch-Site: cross-site\r\nOrigin: https://b.example\r\n")).status,
            403);
}

TEST_F(Http, APrefixMovesEverythingButKeepsHealthChecksAtTheRoot) {
  config_.path_prefix = "/gpu/";
  EXPECT_EQ(Ask(Get("/gpu/items/a")).body, "a");
  EXPECT_EQ(Ask(Get("/items/a")).status, 404);
  EXPECT_EQ(Ask(Get("/healthz")).status, 200);
  EXPECT_EQ(Ask(Get("/gpu?view=1")).Header("Location"), "/gpu/?view=1");
}

TEST_F(Http, AFullBudgetGivesA429UntilItsHoldersVanish) {
  config_.memory_budget = 1'000'000;
  Start();
  {
    RawClient first = Connect(), second = Connect();
    for (RawClient* client : {&first, &second})
      client->Send(PostHead("/echo", 250'001) + std::string(250'000, 'x'));
    ASSERT_TRUE(Eventually([&] { return budget_->used() == 500'000; }));
    const RawResponse refused = Ask(Post("/echo", "x"));
    EXPECT_EQ(refused.status, 429);
    EXPECT_EQ(refused.Header("Retry-After"), "1");
    EXPECT_EQ(Ask(Get("/healthz")).status, 200);
  }
  ASSERT_TRUE(Eventually([&] { return budget_->used() == 0; }));
  EXPECT_EQ(Ask(Post("/echo", "x")).status, 200);
}

TEST_F(Http, APromisedBodyHoldsNoMemory) {
  Start();
  RawClient client = Connect();
  ASSERT_EQ(client.Send(PostHead("/echo", 400'000, "Expect: 100-continue\r\n")).Receive().status, 100);
  EXPECT_EQ(budget_->used(), 0);
}

TEST_F(Http, AResponseIsChargedUntilItsSilentReaderIsCut) {
  config_.io_timeout = 1s;
  Start();
  RawClient client = Connect();
  client.Send(Get("/huge"));
  EXPECT_TRUE(Eventually([&] { return budget_->used() == 32 << 20; }));
  EXPECT_TRUE(Eventually([&] { return budget_->used() == 0 && server_->connections() == 0; }));
}

TEST_F(Http, AFullQueueGivesA429) {
  Start();
  RawClient blocker = Connect();
  blocker.Send(Get("/blocked"));
  EXPECT_TRUE(Eventually([&] { return pool_.running() == 1; }));
  for (int i = 0; i < 8; ++i) pool_.Submit([] {});
  EXPECT_THAT(Ask(Post("/echo", "x")).body, HasSubstr("--max-queued"));
  release_.count_down();
}

TEST_F(Http, ASilentRequestTimesOutAndAnIdleConnectionCloses) {
  config_.io_timeout = 300ms;
  Start();
  RawClient idle = Connect();
  EXPECT_THAT(Ask(PostHead("/echo", 5)).body, HasSubstr("--io-timeout"));
  EXPECT_TRUE(idle.ClosedByServer());
}

TEST_F(Http, ATricklingRequestTimesOut) {
  config_.io_timeout = 300ms;
  Start();
  RawClient client = Connect();
  client.Send(PostHead("/echo", 100'000));
  const std::jthread trickle([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) client.Send("x");
  });
  EXPECT_EQ(client.Receive().status, 408);
}

TEST_F(Http, TheMostIdleConnectionMakesRoom) {
  config_.max_connections = 2;
  config_.io_threads = 1;
  Start();
  RawClient oldest = Connect(), newer = Connect();
  EXPECT_EQ(newer.Send(Get("/healthz")).Receive().status, 200);
  EXPECT_EQ(Ask(Get("/healthz")).status, 200);
  EXPECT_TRUE(oldest.ClosedByServer());
  EXPECT_EQ(newer.Send(Get("/healthz")).Receive().status, 200);
}

TEST_F(Http, AClientMayVanishWhileItsRequestRuns) {
  Start();
  Connect().Send(Get("/blocked"));
  EXPECT_TRUE(Eventually([&] { return pool_.running() == 1; }));
  release_.count_down();
  EXPECT_TRUE(Eventually([&] { return server_->connections() == 0; }));
}

TEST_F(Http, DrainingFinishesTheRequestsInFlight) {
  Start();
  RawClient idle = Connect(), busy = Connect();
  busy.Send(Get("/blocked"));
  EXPECT_TRUE(Eventually([&] { return pool_.running() == 1; }));
  server_->StopAccepting();
  EXPECT_FALSE(Connect().connected());
  EXPECT_TRUE(idle.ClosedByServer());
  EXPECT_FALSE(server_->WaitUntilIdle(Clock::now()));
  release_.count_down();
  EXPECT_EQ(busy.Receive().body, "released");
  EXPECT_TRUE(server_->WaitUntilIdle(Clock::now() + 60s));
}

TEST_F(Http, ConcurrentClientsEachGetTheirOwnAnswers) {
  Start();
  std::vector<std::jthread> clients;
  clients.reserve(6);
  for (int id = 0; id < 6; ++id) {
    clients.emplace_back([this, id] {
      RawClient client = Connect();
      for (int i = 0; i < 50; ++i) {
        const std::string own = fmt::format("{}-{}", id, i);
        EXPECT_EQ(client.Send(Post("/echo", own)).Receive().body, own);
        EXPECT_EQ(client.Send(Get(fmt::format("/cached?q={}", i % 10))).Receive().body[0], '0' + i % 10);
      }
    });
  }
}

TEST_F(Http, APortInUseIsAClearError) {
  Start();
  const ServerConfig second{.http = ToString(server_->address())};
  EXPECT_THAT(testing::ErrorOf([&] { const HttpServer server(second, *router_); }),
              HasSubstr("cannot listen on"));
}

}  // namespace
}  // namespace gpusym::server
