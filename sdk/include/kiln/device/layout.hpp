// Layouts of scratch, which host code sizes and kernels use.
#pragma once

namespace kiln {

// The 8-byte words of one kiln::Mailbox. Each carries 4 bytes of the value, and a flag.
constexpr long long mailbox_words(unsigned long value_size) { return static_cast<long long>(value_size + 3) / 4; }

// A kiln::LookBack has a ticket counter on a cache line of its own, and then a mailbox for each tile, for each full
// group of 32 tiles, for each full group of those, and so on.
constexpr int kTicketWords = 16;
constexpr long long look_back_words(long long tiles, unsigned long total_size) {
  return kTicketWords + (tiles + tiles / 31) * mailbox_words(total_size);
}

}  // namespace kiln
