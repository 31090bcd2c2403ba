void run(kiln::arg::in in, kiln::arg::out out, kiln::Count segments, kiln::arg::begin begin, kiln::arg::end end,
         kiln::arg::op op, kiln::arg::init init, kiln::Count length, kiln::Count stride, kiln::Count /*longest*/) {
  const kiln::Count step = kiln::constant::columns ? stride : 1;
  for (kiln::Count s = 0; s < segments; ++s) {
    kiln::Count i = s / step * length * step + s % step;
    kiln::Count stop = i + length * step;
    if constexpr (begin.present) i = begin[s], stop = end[s];
    if (!init && stop <= i) continue;
    auto total = init ? *init : in[i];
    for (i += init ? 0 : step; i < stop; i += step) total = op(total, in[i]);
    out.store(s, total);
  }
}
