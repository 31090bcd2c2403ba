#include "base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kiln::core {

std::string Hash::hex() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(32, '0');
  for (int i = 0; i < 16; ++i) {
    text[15 - i] = kDigits[high >> 4 * i & 15];
    text[31 - i] = kDigits[low >> 4 * i & 15];
  }
  return text;
}

Hash hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace kiln::core
