// Doubles keep their digits, divide exactly, and convert.
// needs: doubles
// input: f64 [1, 3, 1e-15, 3e9]
// output: f64 [1.000000000000001, 0.3333333333333333, 1.7320508075688772, 0.3333333432674408, 2147483647]
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void test(global const double* in, global double* out) {
  out[0] = in[0] + in[2];
  out[1] = in[0] / in[1];
  out[2] = sqrt(in[1]);
  out[3] = (float)(in[0] / in[1]);
  out[4] = convert_int_sat(in[3]);
}
