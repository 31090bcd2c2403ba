#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::core {

// XXH3's 128 bits.
struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash&) const = default;
  std::string hex() const;
  // 16 digits, for generated names.
  std::string tag() const { return hex().substr(0, 16); }

  struct Bucket {
    std::size_t operator()(const Hash& hash) const { return hash.low; }
  };
};

Hash hash_bytes(std::string_view bytes);

// Hashes a sequence of fields so that no two sequences run together.
class Hasher {
 public:
  template <class... Fields>
  explicit Hasher(const Fields&... fields) {
    (add(fields), ...);
  }

  void add(const Hash& hash) { bytes_.append(reinterpret_cast<const char*>(&hash), sizeof hash); }
  void add(std::string_view text) { add(hash_bytes(text)); }
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  void add(T number) {
    add(Hash{static_cast<std::uint64_t>(number), 0});
  }

  Hash result() const { return hash_bytes(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace kiln::core
