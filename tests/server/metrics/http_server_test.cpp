#include "server/metrics/http_server.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

namespace aerie::metrics {
namespace {

using namespace std::chrono_literals;
using eventloop::FileDescriptor;

std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\nHost: here\r\n\r\n"; }

class Http : public testing::Test {
 protected:
  struct Peer {
    void send(std::string_view bytes) const {
      ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
    std::string read() const {
      std::string text;
      std::array<char, 4096> buffer{};
      for (ssize_t size = 0; (size = recv(socket.get(), buffer.data(), buffer.size(), 0)) > 0;)
        text.append(buffer.data(), static_cast<std::size_t>(size));
      return text;
    }
    // Whether the server has let go of its end altogether.
    bool is_dropped() const { return ::send(socket.get(), "", 0, MSG_NOSIGNAL) < 0; }

    FileDescriptor socket;
  };

  Peer connect() {
    std::array<int, 2> ends{};
    eventloop::checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "socketpair");
    server.accept(FileDescriptor(ends[0]));
    return {FileDescriptor(ends[1])};
  }
  void turn() {
    loop.process_events(eventloop::Pass::file_events | eventloop::Pass::dont_wait);
    server.advance();
  }
  void pass(std::chrono::nanoseconds time) {
    clock.advance(time);
    clock.tick();
    turn();
  }
  std::string exchange(const Peer& peer, std::string_view request) {
    peer.send(request);
    turn();
    return peer.read();
  }

  HttpResponse answer(std::string_view path) {
    asked.emplace_back(path);
    if (path == "/throws") throw std::runtime_error("no memory");
    if (path == "/pieces") {
      return {.stream = [next = 0](std::string& piece) mutable {
        piece += std::array{"first", "", "the last of three"}.at(next);
        return ++next < 3;
      }};
    }
    if (path == "/endless") {
      return {.stream = [this](std::string& piece) {
        ++pieces;
        clock.advance(time_per_piece);
        piece.append(1000, 'x');
        return true;
      }};
    }
    return {HttpStatus::ok, "<" + std::string(path) + ">"};
  }

  Clock clock{Clock::Wall()};
  eventloop::EventLoop loop{1024};
  HttpServer server{loop, clock, [this](std::string_view path) { return answer(path); }};
  std::vector<std::string> asked;
  int pieces = 0;
  std::chrono::microseconds time_per_piece{0};
};

TEST_F(Http, AnswersARequestThatComesByteByByte) {
  const Peer peer = connect();
  std::string response;
  for (const char byte : get("/a?query=ignored")) response += exchange(peer, {&byte, 1});
  EXPECT_EQ(response,
            "HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\n"
            "Content-Length: 4\r\n\r\n</a>");
  EXPECT_TRUE(exchange(peer, get("http://here:80/b")).ends_with("</b>"));
}

TEST_F(Http, AnswersPipelinedRequestsInOrder) {
  const Peer peer = connect();
  const std::string responses = exchange(peer, get("/a") + get("/pieces") + get("/b") + "GET /c HT");
  EXPECT_LT(responses.find("</a>"), responses.find("first"));
  EXPECT_TRUE(responses.ends_with("</b>"));
  EXPECT_TRUE(exchange(peer, "TP/1.1\r\n\r\n").ends_with("</c>"));
}

TEST_F(Http, StreamsInChunksOrForAnOldPeerUntilTheClose) {
  const std::string chunked = exchange(connect(), get("/pieces"));
  EXPECT_TRUE(chunked.ends_with("chunked\r\n\r\n5\r\nfirst\r\n11\r\nthe last of three\r\n0\r\n\r\n"));
  const Peer old = connect();
  const std::string plain = exchange(old, "GET /pieces HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_TRUE(plain.ends_with("Connection: close\r\n\r\nfirstthe last of three"));
  char byte = 0;
  EXPECT_EQ(recv(old.socket.get(), &byte, 1, 0), 0);
}

TEST_F(Http, HeadGetsNoBody) {
  const Peer peer = connect();
  EXPECT_TRUE(exchange(peer, "HEAD /a HTTP/1.1\r\n\r\n").ends_with("Content-Length: 4\r\n\r\n"));
  EXPECT_TRUE(exchange(peer, "HEAD /endless HTTP/1.1\r\n\r\n").ends_with("chunked\r\n\r\n"));
  EXPECT_EQ(pieces, 0);
}

TEST_F(Http, RefusesOtherMethodsAndProtocolsAndReadsNothingAfterThem) {
  const std::string post = "POST /a HTTP/1.1\r\nContent-Length: 4\r\n\r\nPING";
  EXPECT_TRUE(exchange(connect(), post + get("/a")).starts_with("HTTP/1.1 405 "));
  for (const std::string bytes : {"*1\r\n$4\r\nPING\r\n", "GET key\r\n", "\x16\x03\x01"})
    EXPECT_TRUE(exchange(connect(), bytes + get("/a")).starts_with("HTTP/1.1 400 ")) << bytes;
  EXPECT_TRUE(asked.empty());
}

TEST_F(Http, TakesARequestUpToTheLimit) {
  const auto of_size = [](std::size_t size) { return get("/" + std::string(size - get("/").size(), 'a')); };
  EXPECT_TRUE(exchange(connect(), of_size(HttpReader::max_request_size)).starts_with("HTTP/1.1 200 "));
  const Peer peer = connect();
  EXPECT_TRUE(exchange(peer, of_size(HttpReader::max_request_size + 1)).starts_with("HTTP/1.1 431 "));
  EXPECT_EQ(exchange(peer, get("/a")), "");
  pass(HttpConnection::closing_timeout);
  EXPECT_TRUE(peer.is_dropped());
}

TEST_F(Http, ATricklingRequestGetsNoMoreTime) {
  const Peer peer = connect();
  for (auto waited = 0s; waited < HttpConnection::request_timeout; ++waited) {
    EXPECT_FALSE(peer.is_dropped());
    peer.send(waited == 0s ? "GET /" : "a");
    pass(1s);
  }
  EXPECT_TRUE(peer.is_dropped());
}

TEST_F(Http, AnIdleConnectionIsKeptForAWhile) {
  const Peer peer = connect();
  exchange(peer, get("/a"));
  pass(HttpConnection::idle_timeout - 1s);
  EXPECT_TRUE(exchange(peer, get("/b")).ends_with("</b>"));
  pass(HttpConnection::idle_timeout);
  EXPECT_TRUE(peer.is_dropped());
}

TEST_F(Http, APeerThatDoesNotReadCostsNothingAndIsDropped) {
  const Peer stalled = connect();
  stalled.send(get("/endless"));
  turn();
  const int made = pieces;
  EXPECT_FALSE(server.has_backlog());
  EXPECT_TRUE(exchange(connect(), get("/a")).ends_with("</a>"));
  EXPECT_EQ(pieces, made);

  stalled.read();
  turn();
  EXPECT_GT(pieces, made);
  pass(HttpConnection::response_timeout);
  EXPECT_TRUE(stalled.is_dropped());
}

TEST_F(Http, AllResponsesShareOneSliceAndTakeTurns) {
  time_per_piece = HttpServer::slice / 2;
  const std::array peers{connect(), connect(), connect(), connect()};
  for (const Peer& peer : peers) peer.send(get("/endless"));
  turn();
  EXPECT_EQ(pieces, 2);
  EXPECT_TRUE(server.has_backlog());
  turn();
  EXPECT_EQ(pieces, 4);
  for (const Peer& peer : peers) EXPECT_TRUE(peer.read().ends_with("xxx\r\n"));
}

TEST_F(Http, AtTheLimitANewcomerReplacesTheOneThatHasStalledLongest) {
  std::vector<Peer> peers;
  while (peers.size() < HttpServer::max_connections) {
    peers.push_back(connect());
    pass(1ms);
  }
  exchange(peers[0], get("/a"));
  EXPECT_TRUE(exchange(connect(), get("/b")).ends_with("</b>"));
  for (std::size_t i = 0; i < peers.size(); ++i) EXPECT_EQ(peers[i].is_dropped(), i == 1) << i;
}

TEST_F(Http, AFailureOrALeavingPeerEndsOnlyThatConnection) {
  const Peer failing = connect();
  EXPECT_EQ(exchange(failing, get("/throws")), "");
  EXPECT_TRUE(failing.is_dropped());
  exchange(connect(), get("/endless"));
  turn();
  EXPECT_FALSE(server.has_backlog());
  EXPECT_TRUE(exchange(connect(), get("/a")).ends_with("</a>"));
}

}  // namespace
}  // namespace aerie::metrics
