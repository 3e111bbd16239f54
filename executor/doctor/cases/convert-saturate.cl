// Floats beyond an integer type's range saturate, as scalars and as vectors.
// input: f32 [3e9, -inf, -1.9, 200.7]
// output: i32 [2147483647, -2147483648, -1, 200, 2147483647, -2147483648, -1, 200]
// output: u8 [255, 0, 0, 200]
// output: u32 [3000000000, 0, 0, 200]
kernel void test(global const float* in, global int* ints, global uchar4* bytes, global uint4* words) {
  for (int i = 0; i < 4; ++i) ints[i] = convert_int_sat(in[i]);
  vstore4(convert_int4_sat(vload4(0, in)), 1, ints);
  *bytes = convert_uchar4_sat(vload4(0, in));
  *words = convert_uint4_sat(vload4(0, in));
}
