# Finds KILN_CUDA_ROOT: a CUDA 13 toolkit, or the folder nvidia/cu13 of NVIDIA's wheels. FindCUDAToolkit is no help,
# because it needs nvcc. Only headers are used here; libkiln loads the compilers from there at run time.
find_path(KILN_CUDA_ROOT include/cccl/cub/version.cuh
  HINTS ${CUDAToolkit_ROOT} ENV KILN_CUDA_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda /opt/cuda
  DOC "A CUDA 13 toolkit, or the folder nvidia/cu13 of NVIDIA's wheels")
foreach(header cuda.h nvrtc.h nvJitLink.h nvtx3/nvToolsExt.h)
  if(NOT EXISTS "${KILN_CUDA_ROOT}/include/${header}")
    message(FATAL_ERROR "Kiln needs the headers of CUDA 13, and there is no ${KILN_CUDA_ROOT}/include/${header}. Set "
                        "KILN_CUDA_ROOT, or run tools/build, which installs NVIDIA's wheels.")
  endif()
endforeach()

add_library(kiln_cuda_headers INTERFACE)
target_include_directories(kiln_cuda_headers SYSTEM INTERFACE "${KILN_CUDA_ROOT}/include")
