// The kernel with which cuda_test.py tries the toolchain.

__global__ void Axpy(float a, const float* x, float* y) { y[threadIdx.x] += a * x[threadIdx.x]; }

// Calls into the CUDA runtime without needing a driver.
extern "C" __attribute__((visibility("default"))) const char* ErrorName(cudaError_t error) {
  return cudaGetErrorName(error);
}
