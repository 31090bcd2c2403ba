// Other processes, for tests of what they share.
#pragma once

#include <sys/types.h>

#include <functional>

namespace test {

// A forked process, which exits with what `body` returns, or with 99 if that throws. It is killed with this object.
class Child {
 public:
  explicit Child(const std::function<int()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // The exit status, or minus the signal.
  int wait();
  void kill();

 private:
  pid_t id_;
};

// A semaphore that forked processes share.
class Signal {
 public:
  Signal();
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  void post(int times = 1) const;
  void wait() const;

 private:
  int descriptor_;
};

}  // namespace test
