"""Compiles a Python function to C++ that both targets take like any other operator source.

One compiler and one cache entry then serve the host and every GPU, and a process that finds the entry needs no Numba.
Kiln types the user's code itself, because Numba's rules for numbers are not NumPy's. From the top down:

    entry         loads the arguments and stores the result; `updates` decides what `for_each` writes
    program       holds a C++ function for each helper and set of argument types
    bytecode      has Numba turn bytecode into blocks of simple statements; `loops` prepares their index checks
    flow          follows the blocks until every variable's type is settled
    statements    evaluates one statement, with `calls`, `attributes` and `captured`
    operators, integers, floats, arrays, sequences, memory, python_builtins, math_module, ufuncs
                  give a `writer` the C++ for each operation, which builds on prelude.hpp
    values        says what a variable can hold; `promotion` and `joins` give NumPy's rules for mixing types
    library       has Numba compile any other library function, on the target in `numba_target`; `llvm_writer` turns
                  the result into C++
"""
