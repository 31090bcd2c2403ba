// A forked child has one thread, and a copy of whatever the others were in the middle of.
#pragma once

#include <functional>
#include <memory>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace kiln::core {

// Runs these at every fork() while it lives. None may be created or destroyed under a ForkSafe mutex.
class ForkHook {
 public:
  using Action = std::function<void()>;

  explicit ForkHook(Action in_child, Action before = {}, Action in_parent = {});
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  friend struct ForkHooks;
  Action in_child_;
  Action before_;
  Action in_parent_;
};

// Runs the action if the process calls exit(), or returns from main, while this object lives. The same rule holds for
// its creation and destruction as for a ForkHook's. Other threads may still be running.
class ExitHook {
 public:
  explicit ExitHook(ForkHook::Action action);
  ExitHook(const ExitHook&) = delete;
  ExitHook& operator=(const ExitHook&) = delete;
  ~ExitHook();

 private:
  ForkHook::Action action_;
};

// A mutex that fork() waits for, so that the child finds it free and what it guards whole. A thread that holds two
// must take them in the order of their construction. Declare it after whatever `in_child` touches.
template <class Mutex>
class ForkSafe : public Mutex {
 public:
  explicit ForkSafe(ForkHook::Action in_child = {})
      : hook_(
            [this, tidy = std::move(in_child)] {
              renew();
              if (tidy) tidy();
            },
            [this] { this->lock(); }, [this] { this->unlock(); }) {}

 private:
  // The child cannot unlock it: its owner's thread id was the parent's.
  void renew() {
    Mutex* const mutex = this;
#ifdef __SANITIZE_THREAD__  // which would take it for still held
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
#endif
    std::construct_at(mutex);
  }

  ForkHook hook_;
};

}  // namespace kiln::core
