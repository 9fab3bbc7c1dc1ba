add_subdirectory(device)
add_subdirectory(aicpu)
add_subdirectory(daemon)
add_subdirectory(lib)
