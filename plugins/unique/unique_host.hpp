// std::unique_copy would compare each key with the last one kept. Kiln compares it with the one before it.
void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::arg::count_out count_out, kiln::Count n,
         kiln::arg::op equal, kiln::arg::values_in values_in, kiln::arg::values_out values_out) {
  kiln::Count kept = 0;
  kiln::arg::keys_in::Item previous;
  for (kiln::Count i = 0; i < n; ++i) {
    const auto key = keys_in[i];
    if (i == 0 || !equal(previous, key)) {
      if constexpr (values_in.present) values_out.store(kept, values_in[i]);
      keys_out.store(kept++, key);
    }
    previous = key;
  }
  count_out.store(0, kept);
}
