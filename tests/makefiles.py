"""For tests that build with Verilator's own makefiles."""

# No optimisation, and one translation unit, so that Verilator's headers are parsed once.
QUICK_MAKE = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
