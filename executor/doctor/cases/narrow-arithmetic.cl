// 8-bit and 16-bit integers wrap, shift and compare with the right sign.
// input: i8 [-128, 127, -3, 100]
// output: i32 [-128, 44, -2, 253, 126, -3, 253, 9, 1]
kernel void test(global const char* in, global int* out) {
  out[0] = (char)((uint)in[1] + 1u);
  out[1] = (char)((uint)in[3] * 3u);
  out[2] = (char)(in[2] >> 1);
  out[3] = (uchar)in[2];
  out[4] = (uchar)in[2] >> 1;
  out[5] = min(in[2], in[3]);
  out[6] = max((uchar)in[2], (uchar)in[3]);
  out[7] = (ushort)((uint)(ushort)in[2] * (uint)(ushort)in[2]);
  out[8] = in[0] < in[1];
}
