# The headers of the host's fmt suit any machine, and its library does not. The AArch64 build only
# makes libraries, in which its functions may stay undefined.
if(NOT TARGET fmt::fmt)
  add_library(fmt::fmt INTERFACE IMPORTED)
endif()
