// A stable radix sort that starts with the most significant digit, and so crosses global memory two or three times
// whatever the keys' width.
//
// A record is a key with its value, if it has one. A key's rank is the unsigned integer that it is sorted by. A segment
// is a range of records that still has to be sorted in itself, and at first the whole input is one: the root. Each
// level splits its segments into up to 256 children. A child that one block can sort is a bucket, and a larger one is a
// segment of the next level.
//
//   the root      |-------------------------------------------------------------|
//   level 1       |-------------|-------------|--|------------------------------|
//   level 2       |--|--|--|--|-|--|--|--|--|-|  |--|---------------------------|
//   level 3                                         |--|--|--|--|--|--|--|--|---|
//
// A level does three things for each segment:
//
//   count   A sample gives the range of its ranks. The range is cut into equal bins, and their records are counted.
//   plan    Neighbouring bins are joined into children of about equal size. A child's number is its digit, and a table
//           maps each bin to that. So uneven keys fill children evenly too, and a frequent key gets its own.
//   split   Each tile of the segment moves its records to their children, in another array.
//
// A child whose records all have one rank is sorted already. If it lies in the output it is done. Otherwise it is cut
// into buckets, which are only copied.
//
// Keys that are narrow, or so skewed that they would take many levels, are sorted from the lowest digit instead, by the
// same splits. lowest_first.cuh explains that.
//
// There are five kernels:
//
//   count_root     It chooses between the two ways, and counts the root. Its 32,768 bins usually serve level 1 too.
//   split_levels   It does all the rest of all the levels, however many the keys turn out to need.
//   sort_buckets   A block sorts each bucket in shared memory, and writes the output.
//   sort_few       It sorts a small input by itself, in place of those three.
//   split_once     It does the same for keys of one byte, if they fit in one tile.
#include "count_root.cuh"
#include "sort_buckets.cuh"
#include "sort_few.cuh"
#include "split_levels.cuh"
#include "split_once.cuh"
