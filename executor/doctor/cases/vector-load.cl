// vloadN and vstoreN work at addresses that are aligned only for one element.
// input: i32 0..31
// output: i32 [0, 1, 2, 3, 9, 10, 11, 12, 38, 40, 42, 44, 46, 48, 50, 52]
kernel void test(global const int* in, global int* out) {
  vstore3(vload3(0, in + 1), 0, out + 1);
  vstore4(vload4(2, in + 1), 1, out);
  const int16 wide = vload16(0, in + 15);
  vstore8(wide.lo + wide.hi, 1, out);
}
