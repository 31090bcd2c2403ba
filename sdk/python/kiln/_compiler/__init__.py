"""Compiles a Python function to C++ that both targets take like any other operator source.

One compiler and one cache entry then serve the host and every GPU, and a process that finds the entry needs no Numba.

    entry         loads the arguments and stores the result
    bytecode      has Numba turn bytecode into blocks of simple statements; `loops` prepares their index checks
    flow          follows the blocks until every variable's type is settled, and writes a C++ function for each helper
    statements    evaluates one statement; `calls` and `attributes` do those two kinds
    values        what a variable can hold; `promotion` and `joins` give NumPy's rules for mixing types
    operators, integers, floats, arrays, sequences, memory, builtins, math_module, ufuncs
                  each operation, as the C++ that computes it, with the help of prelude.hpp
    library       has Numba compile any other library function, on the target in `numba_target`; `llvm_writer` turns
                  the result into C++

Kiln types the user's code itself, because Numba's rules for numbers are not NumPy's.
"""
