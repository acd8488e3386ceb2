# Installed for both find_package(OpenCL CONFIG) and find_package(OpenCLICDLoader).
if(NOT TARGET OpenCL::OpenCL)
  get_filename_component(_ocl_loader_libdir "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
  add_library(OpenCL::OpenCL SHARED IMPORTED)
  set_target_properties(OpenCL::OpenCL PROPERTIES
    IMPORTED_LOCATION "${_ocl_loader_libdir}/libOpenCL.so.1.0.0"
    IMPORTED_SONAME "libOpenCL.so.1")
  unset(_ocl_loader_libdir)

  # The headers are Khronos', and are installed separately.
  if(NOT TARGET OpenCL::Headers)
    find_package(OpenCLHeaders QUIET)
  endif()
  if(TARGET OpenCL::Headers)
    set_target_properties(OpenCL::OpenCL PROPERTIES INTERFACE_LINK_LIBRARIES OpenCL::Headers)
  endif()
endif()
