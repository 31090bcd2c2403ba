// A forked child has one thread, and a copy of whatever the others were in the middle of.
#pragma once

#include <functional>
#include <memory>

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

// A mutex that fork() waits for, so that the child finds it free and what it guards whole. A thread that holds two
// must take them in the order of their construction. Declare it after whatever `in_child` touches.
template <class Mutex>
class ForkSafe : public Mutex {
 public:
  explicit ForkSafe(ForkHook::Action in_child = {})
      : hook_(
            [this, tidy = std::move(in_child)] {
              std::construct_at<Mutex>(this);  // It cannot be unlocked: its owner's thread id was the parent's.
              if (tidy) tidy();
            },
            [this] { this->lock(); }, [this] { this->unlock(); }) {}

 private:
  ForkHook hook_;
};

}  // namespace kiln::core
