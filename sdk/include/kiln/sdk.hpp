// The C++ layer over the plugin ABI. An algorithm is a class with:
//
//   static constexpr auto name = "acme.count_if";
//   static void describe(kiln::Recipe&);          what to compile, and which other algorithms to call
//   explicit CountIf(kiln::Module&);              fetches its kernels and children
//   void run(kiln::Queue&, parameters...) const;  launches them; its signature is the parameter table
//   static void check(parameters...);             optional: throws kiln::Error for bad combinations, on both targets
//   static constexpr auto description = "...";    optional: what it does, for `kiln plugins` and Python
//   static constexpr Help help[] = {...};         optional: what each parameter is for
//
// and KILN_PLUGIN(CountIf) exports it.
#pragma once

#include "kiln/sdk/export.hpp"
#include "kiln/sdk/tuning.hpp"
