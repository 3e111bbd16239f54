// opencl DEVICE_NAME: launches straight through the driver.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#include "launches.h"

static const char* source =
    "kernel void increment(global const float* in, global float* out) {"
    "  out[get_global_id(0)] = in[get_global_id(0)] + 1;"
    "}";
static float values[LENGTH];
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffers[2];

static void copy_in(void) {
  check(clEnqueueWriteBuffer(queue, buffers[0], CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
}

static void launch(void) {
  const size_t length = LENGTH;
  for (int index = 0; index < 2; ++index) check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &length, &length, 0, NULL, NULL));
}

static void copy_out(void) {
  check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
}

static void finish(void) { check(clFinish(queue)); }

static cl_device_id device_named(const char* wanted) {
  enum { MOST = 16 };
  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  check(clGetPlatformIDs(MOST, platforms, &platform_count));
  for (cl_uint platform = 0; platform < platform_count && platform < MOST; ++platform) {
    cl_device_id devices[MOST];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    for (cl_uint index = 0; index < count && index < MOST; ++index) {
      char name[1024];
      check(clGetDeviceInfo(devices[index], CL_DEVICE_NAME, sizeof name, name, NULL));
      if (strstr(name, wanted) != NULL) return devices[index];
    }
  }
  check(CL_DEVICE_NOT_FOUND);
  return NULL;
}

int main(int count, char** words) {
  const cl_device_id device = device_named(count > 1 ? words[1] : "");
  const cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  queue = clCreateCommandQueue(context, device, 0, NULL);
  kernel = clCreateKernel(program, "increment", NULL);
  for (int index = 0; index < 2; ++index) {
    buffers[index] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  }
  time_all();
}
