using namespace kiln;

// One thread does all the work, on either target.
KILN_INLINE void work(arg::in in, arg::order order, arg::scattered scattered, arg::kept kept, Count n, Count places) {
  Count count = 0;
  Count sum = 0;
  for (Count i = 0; i < n; ++i) {
    KILN_CHECK(i == 0 || in[i - 1] <= in[i], "the items are not sorted");
    KILN_CHECK(order[i] < places, "an index is out of range");
    scattered.store(order[i], in[i]);
    sum += order[i];
    if (in[i] == 0 || (constant::truncates && count == kept.size())) continue;
    if (constant::unchecked) {
      *kept.address(count++) = in[i];
    } else {
      kept.store(count++, in[i]);
    }
  }
  KILN_CHECK(sum >= n * (n - 1) / 2, "the indices are not distinct");
  if (constant::wants_room) kept.check_room(n);
  scattered.store(places, 0);
}

#ifdef __CUDACC_RTC__
extern "C" __global__ void scatter(arg::in in, arg::order order, arg::scattered scattered, arg::kept kept, arg::n n,
                                   Count places) {
  const Count count = n;
  work(in, order, scattered, kept, count, places);
  if (constant::takes_bound && count < n.bound) scattered.store(places, 1);
}
#else
void run(arg::in in, arg::order order, arg::scattered scattered, arg::kept kept, Count n, Count places) {
  work(in, order, scattered, kept, n, places);
}
#endif
