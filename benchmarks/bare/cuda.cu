// Launches straight through CUDA, on its first device.
#include "launches.h"

static float values[LENGTH];
static float* buffers[2];

__global__ void increment(const float* in, float* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

static void copy_in(void) { check(cudaMemcpyAsync(buffers[0], values, sizeof values, cudaMemcpyHostToDevice)); }
static void launch(void) { increment<<<1, LENGTH>>>(buffers[0], buffers[1]); }
static void copy_out(void) { check(cudaMemcpy(values, buffers[1], sizeof values, cudaMemcpyDeviceToHost)); }
static void finish(void) { check(cudaStreamSynchronize(nullptr)); }

int main() {
  for (float*& buffer : buffers) check(cudaMalloc(&buffer, sizeof values));
  time_all();
  check(cudaGetLastError());
}
