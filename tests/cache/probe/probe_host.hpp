void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::arg::offsets, kiln::arg::mode,
         kiln::arg::colours) {
  for (kiln::Count i = 0; i < n; ++i) out.store(i, op(in[i]));
}
