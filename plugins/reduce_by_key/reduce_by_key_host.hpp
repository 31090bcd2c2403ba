void run(kiln::arg::keys_in keys_in, kiln::arg::values_in values_in, kiln::arg::keys_out keys_out,
         kiln::arg::values_out values_out, kiln::arg::count_out count_out, kiln::Count n, kiln::arg::op op,
         kiln::arg::equal equal) {
  kiln::Count runs = 0;
  for (kiln::Count i = 0; i < n; ++runs) {
    keys_out.store(runs, keys_in[i]);
    auto total = values_in[i];
    for (++i; i < n && equal(keys_in[i - 1], keys_in[i]); ++i) total = op(total, values_in[i]);
    values_out.store(runs, total);
  }
  count_out.store(0, runs);
}
