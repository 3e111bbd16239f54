// Vectors of 8-bit integers are not promoted: they wrap, and take shift counts modulo 8.
// input: u8 [200, 100, 255, 1]
// output: u8 [144, 200, 254, 2, 100, 50, 127, 0, 228, 50, 255, 0]
kernel void test(global const uchar4* in, global uchar4* out) {
  const uchar4 x = *in;
  out[0] = x + x;
  out[1] = x >> (uchar4)(x.s3 + 8);
  out[2] = as_uchar4(as_char4(x) >> (char4)(1));
}
