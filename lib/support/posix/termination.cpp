#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "lib/support/native.hpp"

namespace onnxscope::native {
namespace {

// A signal handler may post to a semaphore, but may not remove a folder.
sem_t signal_arrived;
std::atomic<int> last_signal;

void pass_on(int number) {
  last_signal = number;
  sem_post(&signal_arrived);
}

}  // namespace

void on_termination(void (*clean_up)()) {
  // A limit on file sizes then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&signal_arrived, 0, 0);
  std::thread([clean_up] {
    while (sem_wait(&signal_arrived) != 0) std::this_thread::yield();
    clean_up();
    std::signal(last_signal, SIG_DFL);
    std::raise(last_signal);
  }).detach();
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    // A signal that is ignored, as under nohup, stays so.
    const auto previous = std::signal(number, pass_on);
    if (previous != SIG_DFL) std::signal(number, previous);
  }
}

}  // namespace onnxscope::native
