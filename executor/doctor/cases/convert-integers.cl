// Integers round to the nearest even float, widen by their own sign, and wrap when they narrow.
// input: i32 [16777217, 16777219, -1, 384]
// output: f32 [16777216, 16777220, -1, 384, 16777216, 16777220, 4294967296, 384]
// output: i32 [1, 3, -1, -128, 1, 3, 255, 128]
kernel void test(global const int4* in, global float4* floats, global int4* ints) {
  floats[0] = convert_float4(*in);
  floats[1] = convert_float4(as_uint4(*in));
  ints[0] = convert_int4(convert_char4(*in));
  ints[1] = convert_int4(convert_uchar4(*in));
}
