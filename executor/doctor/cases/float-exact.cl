// Functions that must be exact are so, and fmin and fmax pass over a NaN.
// input: f32 [2.5, -3.5, nan, 12582912]
// output: f32 [2, -4, -4, 3, -1, 2.5, -3.5, 3.5, 2, 1]
kernel void test(global const float* in, global float* out) {
  out[0] = rint(in[0]);
  out[1] = rint(in[1]);
  out[2] = floor(in[1]);
  out[3] = ceil(in[0]);
  out[4] = fmod(in[1], in[0]);
  out[5] = fmin(in[2], in[0]);
  out[6] = fmax(in[1], in[2]);
  out[7] = fabs(in[1]);
  // Adding and subtracting 1.5 * 2^23 rounds to a whole number, unless the compiler cancels the two.
  out[8] = (in[0] + in[3]) - in[3];
  out[9] = in[2] != in[2];
}
