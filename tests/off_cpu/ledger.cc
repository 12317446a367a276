// Three numbered workers queue on a mutex that one function holds across a sleep, beside an idle
// pool and a thread that reads a pipe. With an argument the holder computes. It ends after a minute.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <string>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;

std::mutex ledger_lock;
static std::mutex jobs_lock;
static std::condition_variable jobs_ready;
static int ends[2];
static volatile int audits;

__attribute__((noinline)) void flush_ledger() {
    const std::lock_guard<std::mutex> guard(ledger_lock);
    std::this_thread::sleep_for(80ms);
}

__attribute__((noinline)) void audit_ledger() {
    const auto end = std::chrono::steady_clock::now() + 80ms;
    ledger_lock.lock();
    while (std::chrono::steady_clock::now() < end)
        continue;
    ledger_lock.unlock();
    audits = audits + 1;
}

__attribute__((noinline)) void post_entry() {
    const std::lock_guard<std::mutex> guard(ledger_lock);
}

static void await_job() {
    std::unique_lock<std::mutex> guard(jobs_lock);
    jobs_ready.wait(guard);
}

static void read_pipe() {
    char byte;
    if (read(ends[0], &byte, 1) < 0)
        perror("read");
}

static void repeat(const std::string &name, void (*work)()) {
    std::thread thread([work] {
        for (;; std::this_thread::sleep_for(2ms))
            work();
    });
    pthread_setname_np(thread.native_handle(), name.c_str());
    thread.detach();
}

int main(int count, char **) {
    if (pipe(ends) != 0)
        return 1;
    for (int i = 1; i <= 3; i++) {
        repeat("idler-" + std::to_string(i), await_job);
        repeat("worker-" + std::to_string(i), post_entry);
    }
    repeat("flusher1", count > 1 ? audit_ledger : flush_ledger);
    repeat("reader", read_pipe);
    std::this_thread::sleep_for(200ms);
    fputs("ready\n", stderr);
    sleep(60);
    _exit(0);
}
