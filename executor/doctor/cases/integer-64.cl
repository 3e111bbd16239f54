// 64-bit integers multiply, divide, shift and narrow.
// needs: integers64
// input: i64 [-5000000000, 3, 33]
// output: i64 [-15000000000, -1666666666, -2, 25769803776, -1, -705032704, 0]
kernel void test(global const long* in, global long* out) {
  out[0] = as_long(as_ulong(in[0]) * as_ulong(in[1]));
  out[1] = in[0] / in[1];
  out[2] = in[0] % in[1];
  out[3] = in[1] << in[2];
  out[4] = in[0] >> in[2];
  out[5] = (int)in[0];
  out[6] = (ulong)in[0] < (ulong)in[1];
}
