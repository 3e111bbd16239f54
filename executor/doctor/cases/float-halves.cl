// Arithmetic on halves rounds each result to a half.
// needs: halves
// input: f16 [2048, 1, 3]
// output: f16 [2048, 2052, 6144]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void test(global const half* in, global half* out) {
  out[0] = in[0] + in[1];
  out[1] = in[0] + in[2];
  out[2] = in[0] * in[2];
}
