// Comparing vectors gives masks, which choose between lanes of the same and of another width.
// input: f32 [1, -2, nan, 4]
// output: f32 [1, 2, -1, 4]
// output: i16 [7, 9, 9, 7]
// output: i32 [-1, 0, 0, -1, 1, 0]
kernel void test(global const float4* in, global float4* chosen, global short4* narrow, global int* masks) {
  const float4 x = *in;
  const int4 positive = x > 0.0f;
  *chosen = select(positive ? x : -x, (float4)(-1.0f), isnan(x));
  *narrow = select((short4)(9), (short4)(7), convert_short4(positive));
  vstore4(positive, 0, masks);
  masks[4] = any(positive);
  masks[5] = all(positive);
}
