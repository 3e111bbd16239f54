// A saturating conversion turns NaN into 0.
// avoided: RISE replaces NaN before it converts.
// input: f32 [nan, nan, 1, nan]
// output: i32 [0, 0, 0, 0, 0, 0, 1, 0]
kernel void test(global const float* in, global int* out) {
  out[0] = convert_int_sat(in[0]);
  out[1] = convert_uint_sat(in[0]);
  out[2] = convert_short_sat(in[0]);
  out[3] = convert_uchar_sat(in[0]);
  vstore4(convert_int4_sat(vload4(0, in)), 1, out);
}
