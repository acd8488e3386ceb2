# Installed for both find_package(OpenCL CONFIG) and find_package(OpenCLICDLoader).
#
# With CMAKE_FIND_PACKAGE_PREFER_CONFIG this file takes the place of CMake's FindOpenCL. So it gives the same variables,
# and takes the same OpenCL_INCLUDE_DIR and OpenCL_LIBRARY from the user.

get_filename_component(_ocl_loader_libdir "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
if(NOT OpenCL_LIBRARY)
  set(OpenCL_LIBRARY "${_ocl_loader_libdir}/libOpenCL.so" CACHE FILEPATH "The OpenCL library" FORCE)
endif()

# The headers are Khronos', and are installed separately.
if(NOT TARGET OpenCL::Headers AND NOT OpenCL_INCLUDE_DIR)
  find_package(OpenCLHeaders QUIET)
endif()
set(_ocl_loader_hints "${_ocl_loader_libdir}/../include" "${_ocl_loader_libdir}/../../include")
if(TARGET OpenCL::Headers)
  get_target_property(_ocl_loader_hints OpenCL::Headers INTERFACE_INCLUDE_DIRECTORIES)
endif()
find_path(OpenCL_INCLUDE_DIR CL/cl.h
  HINTS ${_ocl_loader_hints}
  PATHS ENV OCL_ROOT ENV CUDA_PATH /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include)
mark_as_advanced(OpenCL_INCLUDE_DIR OpenCL_LIBRARY)

# A project that means FindOpenCL cannot be built without headers. CMake then goes on to that module.
if(NOT OpenCL_INCLUDE_DIR AND CMAKE_FIND_PACKAGE_PREFER_CONFIG AND CMAKE_FIND_PACKAGE_NAME STREQUAL "OpenCL")
  set(OpenCL_FOUND FALSE)
  set(OpenCL_NOT_FOUND_MESSAGE "ocl-loader is installed, but the OpenCL headers (CL/cl.h) are not.")
  unset(_ocl_loader_libdir)
  unset(_ocl_loader_hints)
  return()
endif()

set(OpenCL_FOUND TRUE)
set(OpenCL_LIBRARIES "${OpenCL_LIBRARY}")
set(OpenCL_INCLUDE_DIRS "")
if(OpenCL_INCLUDE_DIR)
  set(OpenCL_INCLUDE_DIRS "${OpenCL_INCLUDE_DIR}")
endif()

# As in FindOpenCL, the version is the newest that the headers declare, since a program can use no more than that.
function(_ocl_loader_read_version)
  set(version 3.1)
  set(declared "")
  foreach(header IN ITEMS cl.h cl_version.h)
    if(EXISTS "${OpenCL_INCLUDE_DIR}/CL/${header}")
      file(STRINGS "${OpenCL_INCLUDE_DIR}/CL/${header}" lines REGEX "#[ \t]*define[ \t]+CL_VERSION_[0-9]_[0-9]")
      list(APPEND declared ${lines})
    endif()
  endforeach()
  foreach(candidate IN ITEMS 1_0 1_1 1_2 2_0 2_1 2_2 3_0 3_1)
    if(declared MATCHES "CL_VERSION_${candidate}")
      string(REPLACE "_" "." version "${candidate}")
    endif()
  endforeach()
  string(REGEX MATCH "([0-9])\\.([0-9])" version "${version}")
  set(OpenCL_VERSION_STRING "${version}" PARENT_SCOPE)
  set(OpenCL_VERSION_MAJOR "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(OpenCL_VERSION_MINOR "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()
_ocl_loader_read_version()

function(_ocl_loader_add_target name type file)
  if(TARGET ${name})
    return()
  endif()
  add_library(${name} ${type} IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${file}"
    INTERFACE_INCLUDE_DIRECTORIES "${OpenCL_INCLUDE_DIRS}"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
  if(TARGET OpenCL::Headers)
    set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES OpenCL::Headers)
  endif()
  if(type MATCHES "^SHARED$")
    set_target_properties(${name} PROPERTIES IMPORTED_SONAME libOpenCL.so.1)
  endif()
endfunction()

if(OpenCL_LIBRARY STREQUAL "${_ocl_loader_libdir}/libOpenCL.so" AND EXISTS "${OpenCL_LIBRARY}.1.0.0")
  _ocl_loader_add_target(OpenCL::OpenCL SHARED "${OpenCL_LIBRARY}.1.0.0")
else()
  _ocl_loader_add_target(OpenCL::OpenCL UNKNOWN "${OpenCL_LIBRARY}")
endif()
# A distribution may have put the static library into a package of its own.
if(EXISTS "${_ocl_loader_libdir}/libOpenCL.a")
  _ocl_loader_add_target(OpenCL::OpenCLStatic STATIC "${_ocl_loader_libdir}/libOpenCL.a" ${CMAKE_DL_LIBS} pthread)
endif()

unset(_ocl_loader_libdir)
unset(_ocl_loader_hints)
