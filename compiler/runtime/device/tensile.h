// Tells whether rocBLAS has kernels for a GPU. If it has none, its first product ends the process.
#pragma once

#include <string>

namespace docc::runtime::gpu {

// `hipblas` is that library's handle. True also if it does not rest on rocBLAS.
bool HasTensileFile(void* hipblas, const std::string& architecture);

}  // namespace docc::runtime::gpu
