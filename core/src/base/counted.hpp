// Reference counting for objects that the C API hands out as plain pointers.
#pragma once

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstddef>

namespace kiln::core {

class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) {}
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  friend void intrusive_ptr_add_ref(const Counted* object) {
    object->references_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release(const Counted* object) {
    if (object->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete object;
  }

 private:
  mutable std::atomic<std::size_t> references_{0};
};

template <class T>
using Ref = boost::intrusive_ptr<const T>;

template <class T>
Ref<T> share(T object) {
  return new T(std::move(object));
}

}  // namespace kiln::core
