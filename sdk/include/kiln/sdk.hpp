// The C++ layer over the plugin ABI. An algorithm is a class with:
//
//   static constexpr auto name = "acme.count_if";
//   static void describe(kiln::Recipe&);          what to compile
//   explicit CountIf(kiln::Module&);              fetches its kernels
//   void run(kiln::Queue&, parameters...) const;  launches them; its signature is the parameter table
//   static void check(parameters...);             optional: throws kiln::Error for bad combinations, on both targets
//
// and KILN_PLUGIN(CountIf) exports it.
#pragma once

#include "kiln/sdk/export.hpp"
#include "kiln/sdk/tuning.hpp"
