#include "symbolizer/batch/memory_gate.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace gpusym::batch {
namespace {

TEST(MemoryGate, ExceedsTheBudgetByAtMostOneFileAndNeverDeadlocks) {
  constexpr int kBudget = 10;
  constexpr int kPiecesPerFile = 15;
  MemoryGate gate(kBudget);
  std::atomic<int> held = 0;
  std::atomic<int> excesses = 0;
  std::vector<std::jthread> workers(8);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int file = 0; file < 50; ++file) {
        MemoryGate::Ticket ticket(gate);
        for (int piece = 0; piece < kPiecesPerFile; ++piece) {
          ticket.Charge(1);
          if (++held > kBudget + kPiecesPerFile) ++excesses;
          std::this_thread::yield();
        }
        held -= kPiecesPerFile;
      }
    });
  }
  workers.clear();
  EXPECT_EQ(excesses, 0);
}

}  // namespace
}  // namespace gpusym::batch
