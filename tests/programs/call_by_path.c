/* Loads a library from the install by its path, as frameworks do, and calls the named functions. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  char path[4096];
  snprintf(path, sizeof path, "%s/lib64/%s", secure_getenv("ASCEND_HOME_PATH"), argv[1]);
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) return 10;
  for (int i = 2; i < argc; ++i) {
    int (*function)(void) = NULL;
    *(void**)&function = dlsym(library, argv[i]);
    function == NULL ? puts("missing") : printf("%d\n", function());
  }
  return 0;
}
