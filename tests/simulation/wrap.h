/* Standing in for a function of the C library or of the product, which thus needs no hooks. The
 * linker sends here the calls from other files, for each name that CMakeLists.txt lists. */
#ifndef TESTS_SIMULATION_WRAP_H
#define TESTS_SIMULATION_WRAP_H

/* Declares real_NAME, the function itself. */
#define REAL(result, name, ...) result real_##name(__VA_ARGS__) __asm__("__real_" #name)

/* Does so too, and starts the definition of its stand-in. */
#define WRAP(result, name, ...)                                  \
    result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    REAL(result, name, __VA_ARGS__);                             \
    result wrapped_##name(__VA_ARGS__)

#endif
