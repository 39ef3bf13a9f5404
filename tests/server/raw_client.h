#pragma once

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>
#include <string_view>

namespace gpusym::testing {

inline std::string Get(std::string_view target, std::string_view headers = {}) {
  return fmt::format("GET {} HTTP/1.1\r\nHost: test\r\n{}\r\n", target, headers);
}

inline std::string PostHead(std::string_view target, size_t length, std::string_view headers = {}) {
  return fmt::format("POST {} HTTP/1.1\r\nHost: test\r\nContent-Length: {}\r\n{}\r\n", target, length,
                     headers);
}

inline std::string Post(std::string_view target, const std::string& body, std::string_view headers = {}) {
  return PostHead(target, body.size(), headers) + body;
}

struct RawResponse {
  int status = 0;  // 0: the connection closed first.
  std::string head;
  std::string body;

  std::string Header(const std::string& name) const {
    const size_t line = head.find("\r\n" + name + ": ");
    if (line == std::string::npos) return {};
    const size_t value = line + name.size() + 4;
    return head.substr(value, head.find('\r', value) - value);
  }
};

// A connection to a local port that sends exactly the bytes it is given.
class RawClient {
 public:
  explicit RawClient(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }
  ~RawClient() { close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  bool connected() const { return connected_; }

  RawClient& Send(std::string_view bytes) {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  RawResponse Receive(bool with_body = true) {
    while (input_.find("\r\n\r\n") == std::string::npos) {
      if (Fill() <= 0) return {};
    }
    RawResponse response{.head = Take(input_.find("\r\n\r\n") + 4)};
    response.status = std::stoi(response.head.substr(9, 3));
    const size_t length = with_body ? std::stoul("0" + response.Header("Content-Length")) : 0;
    while (input_.size() < length) {
      if (Fill() <= 0) return {};
    }
    response.body = Take(length);
    return response;
  }

  bool ClosedByServer() { return input_.empty() && Fill() == 0; }

 private:
  ssize_t Fill() {
    char piece[16 << 10];
    const ssize_t size = recv(socket_, piece, sizeof piece, 0);
    if (size > 0) input_.append(piece, size);
    return size;
  }
  std::string Take(size_t size) {
    std::string taken = input_.substr(0, size);
    input_.erase(0, size);
    return taken;
  }

  int socket_;
  bool connected_ = false;
  std::string input_;
};

}  // namespace gpusym::testing
