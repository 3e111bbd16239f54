// Division rounds toward zero, a right shift keeps the sign, and unsigned arithmetic wraps.
// input: i32 [-7, 2, 2147483647]
// output: i32 [-3, -1, -4, 1, -2147483648, 1431655763, 4, -2147483648]
kernel void test(global const int* in, global int* out) {
  out[0] = in[0] / in[1];
  out[1] = in[0] % in[1];
  out[2] = in[0] >> 1;
  out[3] = in[0] & 1;
  out[4] = as_int(as_uint(in[2]) + 1u);
  out[5] = (uint)in[0] / 3u;
  out[6] = (uint)in[0] % 5u;
  out[7] = min(INT_MIN, in[0]);
}
