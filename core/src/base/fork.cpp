#include "base/fork.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>
#include <vector>

namespace kiln::core {

struct ForkHooks {
  // Never destroyed, because a runtime may be closed after main returns.
  static ForkHooks& get() {
    static auto& hooks = *new ForkHooks;
    return hooks;
  }

  ForkHooks() {
    pthread_atfork([] { get().mutex.lock(), get().run(&ForkHook::before_); },
                   [] { get().run(&ForkHook::in_parent_), get().mutex.unlock(); },
                   [] { get().run(&ForkHook::in_child_), get().mutex.unlock(); });
    std::atexit([] {
      const std::scoped_lock lock(get().mutex);
      for (const ForkHook::Action* action : get().at_exit) (*action)();
    });
  }

  void run(ForkHook::Action ForkHook::*action) const {
    for (const ForkHook* hook : all) {
      if (hook->*action) (hook->*action)();
    }
  }

  std::mutex mutex;
  std::vector<const ForkHook*> all;
  std::vector<const ForkHook::Action*> at_exit;
};

ForkHook::ForkHook(Action in_child, Action before, Action in_parent)
    : in_child_(std::move(in_child)), before_(std::move(before)), in_parent_(std::move(in_parent)) {
  ForkHooks& hooks = ForkHooks::get();
  const std::scoped_lock lock(hooks.mutex);
  hooks.all.push_back(this);
}

ForkHook::~ForkHook() {
  ForkHooks& hooks = ForkHooks::get();
  const std::scoped_lock lock(hooks.mutex);
  std::erase(hooks.all, this);
}

ExitHook::ExitHook(ForkHook::Action action) : action_(std::move(action)) {
  ForkHooks& hooks = ForkHooks::get();
  const std::scoped_lock lock(hooks.mutex);
  hooks.at_exit.push_back(&action_);
}

ExitHook::~ExitHook() {
  ForkHooks& hooks = ForkHooks::get();
  const std::scoped_lock lock(hooks.mutex);
  std::erase(hooks.at_exit, &action_);
}

}  // namespace kiln::core
