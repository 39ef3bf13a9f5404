#include "server/runtime/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <vector>

namespace gpusym::server {

struct Metrics::State {
  prometheus::Registry registry;
  std::mutex mutex;
  std::vector<std::pair<prometheus::Gauge*, std::function<double()>>> watched;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

prometheus::Counter& Metrics::Counter(const std::string& name, const std::string& help,
                                      const Labels& labels) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(state_->registry).Add(labels);
}

prometheus::Gauge& Metrics::Gauge(const std::string& name, const std::string& help, const Labels& labels) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(state_->registry).Add(labels);
}

prometheus::Histogram& Metrics::Seconds(const std::string& name, const std::string& help,
                                        const Labels& labels) {
  const prometheus::Histogram::BucketBoundaries bounds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(state_->registry).Add(labels, bounds);
}

void Metrics::Watch(const std::string& name, const std::string& help, std::function<double()> read,
                    const Labels& labels) {
  prometheus::Gauge& gauge = Gauge(name, help, labels);
  const std::lock_guard lock(state_->mutex);
  state_->watched.emplace_back(&gauge, std::move(read));
}

std::string Metrics::Text() const {
  {
    const std::lock_guard lock(state_->mutex);
    for (const auto& [gauge, read] : state_->watched) gauge->Set(read());
  }
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

RequestMetrics::RequestMetrics(Metrics& metrics, std::string protocol, std::string route)
    : metrics_(metrics), labels_{{"protocol", std::move(protocol)}, {"route", std::move(route)}} {}

void RequestMetrics::Record(int code, double seconds) {
  const std::lock_guard lock(mutex_);
  prometheus::Counter*& counter = by_code_[code];
  if (counter == nullptr) {
    Metrics::Labels labels = labels_;
    labels["code"] = std::to_string(code);
    counter = &metrics_.Counter("gpusym_requests_total", "Requests by HTTP status or gRPC code.", labels);
    duration_ = &metrics_.Seconds("gpusym_request_duration_seconds",
                                  "Time from a request's headers to its answer.", labels_);
  }
  counter->Increment();
  duration_->Observe(seconds);
}

}  // namespace gpusym::server
