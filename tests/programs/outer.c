/* Stands for a vendor's library with a function that is not in the function table. */
__attribute__((visibility("default"))) int outside_the_table(void) { return 42; }
