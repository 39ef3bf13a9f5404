#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace gpusym::server {

// The Prometheus registry. Asking again for a name and labels gives the same series, which lives as
// long as the registry. Names start with "gpusym_", and a counter's ends in "_total".
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  Metrics();
  ~Metrics();

  prometheus::Counter& Counter(const std::string& name, const std::string& help, const Labels& labels = {});
  prometheus::Gauge& Gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  prometheus::Histogram& Seconds(const std::string& name, const std::string& help, const Labels& labels = {});
  // A gauge that is read at each scrape. `read` must be quick.
  void Watch(const std::string& name, const std::string& help, std::function<double()> read,
             const Labels& labels = {});

  // In the text exposition format.
  std::string Text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Counts and times the requests of one route or RPC.
class RequestMetrics {
 public:
  RequestMetrics(Metrics& metrics, std::string protocol, std::string route);
  void Record(int code, double seconds);

 private:
  Metrics& metrics_;
  const Metrics::Labels labels_;
  std::mutex mutex_;
  prometheus::Histogram* duration_ = nullptr;
  std::map<int, prometheus::Counter*> by_code_;
};

}  // namespace gpusym::server
