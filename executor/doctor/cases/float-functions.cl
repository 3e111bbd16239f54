// The elementary functions are close to their true values, also the sine of a huge angle.
// tolerance: 1e-5
// input: f32 [0.5, 1e20]
// output: f32 [1.64872127, -0.69314718, 0.47942554, 0.87758256, 0.54630249, 0.46211716, 1.41421356, 0.70710678,
//   0.78539816, 0.65657670]
kernel void test(global const float* in, global float* out) {
  const float x = in[0];
  out[0] = exp(x);
  out[1] = log(x);
  out[2] = sin(x);
  out[3] = cos(x);
  out[4] = tan(x);
  out[5] = tanh(x);
  out[6] = rsqrt(x);
  out[7] = pow(x, x);
  out[8] = atan2(x, x);
  out[9] = sin(in[1]);
}
