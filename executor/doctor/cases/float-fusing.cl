// fma rounds once, and a product and a sum round twice where fusing is turned off.
// input: f32 [4097, -16785408]
// output: f32 [1, 0]
#pragma OPENCL FP_CONTRACT OFF

kernel void test(global const float* in, global float* out) {
  out[0] = fma(in[0], in[0], in[1]);
  out[1] = in[0] * in[0] + in[1];
}
