// The look-back along a chain of patches, which pass on a total for each column.
//
// It has the tree of kiln/device/look_back.cuh: a patch posts only totals, and its prefix is the fold of its elder
// siblings at each level. So the grouping is fixed, and results repeat bit for bit. But here a node is a row of up to
// 512 bytes. The whole block fetches a level's siblings into shared memory, a mailbox to a thread, and then one thread
// folds each column. Longer rows get a tree with fewer children to a node.
#pragma once

#include "kiln/device/post_and_wait.cuh"
#include "layout.hpp"

namespace segment_scan {

using namespace kiln;
using constant::threads;

template <class Item>
class ColumnLookBack {
  // The piece of a row that one mailbox carries.
  struct Mail {
    unsigned words[kMailBytes / 4];
  };

 public:
  KILN_INLINE ColumnLookBack(const ColumnPlan& plan, char* scratch, unsigned chain, int width)
      : plan_(plan),
        level_(scratch + kTicketBytes + chain * plan.chain_nodes * node_stride()),
        pieces_((width * sizeof(Item) + kMailBytes - 1) / kMailBytes) {}

  // In a long grid the zeroed mailboxes have left L2, so a patch asks for its own well before it posts to them.
  KILN_INLINE void prefetch(unsigned node) const {
    if (threadIdx.x < pieces_) mailboxes(node).prefetch(threadIdx.x);
  }

  // The whole block calls this for patch number `node` of the chain. One thread for each column brings that `column`
  // and its `total`, and gets the fold of the earlier patches. The others pass a negative column.
  KILN_INLINE Partial<Item> run(unsigned node, int column, const Item& total, const arg::op& op) {
    const unsigned last_child = (1U << plan_.fan_shift) - 1;
    Partial<Item> prefix;
    bool posts = true;  // whether the patch is the last one under its node, and so knows that node's totals
#pragma unroll 1
    for (unsigned nodes = plan_.down;; nodes >>= plan_.fan_shift, node >>= plan_.fan_shift) {
      if (posts && column >= 0) row(0)[column] = prefix.filled ? op(prefix.value, total) : total;
      __syncthreads();
      if (posts) post(node);
      if (node == 0) return prefix;

      const int elders = node & last_child;
      fetch(node - elders, elders);
      if (column >= 0 && elders > 0) {
        Item fold = row(0)[column];
#pragma unroll unroll_if_small(sizeof(Item), 4)
        for (int e = 1; e < elders; ++e) fold = op(fold, row(e)[column]);
        prefix = {prefix.filled ? op(fold, prefix.value) : fold, true};
      }
      posts &= elders == last_child;
      level_ += nodes * node_stride();
    }
  }

 private:
  KILN_INLINE Count node_stride() const { return plan_.node_stride * mailbox_bytes(kMailBytes); }
  KILN_INLINE Mailboxes<Mail> mailboxes(unsigned node) const {
    return {level_ + node * node_stride(), mailbox_bytes(kMailBytes)};
  }

  // Row number `r` in shared memory.
  KILN_INLINE Item* row(int r) const { return dynamic_shared<Item>(constant::nodes_offset + r * plan_.node_bytes); }
  KILN_INLINE Mail& piece(int r, int p) const { return reinterpret_cast<Mail*>(row(r))[p]; }

  // Posts row 0. The thread that reads a piece here is the one that overwrites it in fetch(), so no barrier is needed.
  KILN_INLINE void post(unsigned node) const {
#pragma unroll 1
    for (int p = threadIdx.x; p < pieces_; p += threads) mailboxes(node).post(p, piece(0, p));
  }

  // Waits for `count` nodes from `first` on, and puts them in the rows from 0 on. It ends with a barrier.
  KILN_INLINE void fetch(unsigned first, int count) const {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i - lane() < count * pieces_; i += threads) {
      const unsigned r = i / pieces_;
      const Mail mail = mailboxes(first + r).wait(i % pieces_, r < count);
      if (r < count) piece(r, i % pieces_) = mail;
    }
    __syncthreads();
  }

  const ColumnPlan& plan_;
  char* level_;      // the mailboxes of the level that run() has reached
  unsigned pieces_;  // in a row
};

}  // namespace segment_scan
