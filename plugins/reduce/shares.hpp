// How reduce divides its input among blocks. The host does this for a count that it knows, and the kernel for one that
// lies on the device.
#pragma once

namespace reduction {

// Block b folds items [b * items, (b + 1) * items), as far as they exist.
struct Shares {
  long long items;  // This is a whole number of tiles.
  unsigned blocks;  // There is always one, to write the initial value.
};

// Gives equal shares of `n` items to at most `most_blocks` blocks.
constexpr Shares share_out(long long n, long long tile_items, long long most_blocks) {
  const long long tiles = n > 0 ? (n + tile_items - 1) / tile_items : 1;
  const long long block_tiles = (tiles + most_blocks - 1) / most_blocks;
  return {.items = block_tiles * tile_items, .blocks = static_cast<unsigned>((tiles + block_tiles - 1) / block_tiles)};
}

}  // namespace reduction
