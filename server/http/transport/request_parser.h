#pragma once

#include <boost/beast/http/basic_parser.hpp>

#include "server/http/router.h"
#include "symbolizer/base/text.h"

namespace gpusym::server {

// Parses one request straight into an Exchange, and hands its body to the router piece by piece.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  RequestParser(Router& router, Exchange& exchange, uint64_t max_header_bytes)
      : router_(router), exchange_(exchange) {
    header_limit(std::min<uint64_t>(max_header_bytes, UINT32_MAX));
    body_limit(boost::none);
  }

  bool is_http_1_0() const { return version_ == 10; }

 private:
  using Text = boost::beast::string_view;
  using ErrorCode = boost::beast::error_code;

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int version, ErrorCode&) override {
    exchange_.request.method = method;
    exchange_.request.target = target;
    version_ = version;
  }
  void on_field_impl(boost::beast::http::field, Text name, Text value, ErrorCode&) override {
    if (!is_header_done()) exchange_.request.headers.emplace_back(Lower(name), value);  // Not trailers.
  }
  size_t on_body_impl(Text piece, ErrorCode&) override {
    router_.Append(exchange_, piece);
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, ErrorCode& error) override {
    return on_body_impl(piece, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_header_impl(ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  Router& router_;
  Exchange& exchange_;
  int version_ = 11;
};

}  // namespace gpusym::server
