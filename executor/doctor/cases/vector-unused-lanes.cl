// An unrolled loop loads vectors from clamped rows, and uses only some of their lanes.
// avoided: RISE does not merge scalar loads in unrolled streams.
// work-group: 2
// input: i32 [5]
// input: f32 0..47
// output: f32 [424, 488]
kernel void test(global const int* restrict last, global const float* restrict in, global float* restrict out) {
  const int me = get_global_id(0);
  float sum = 0;
#pragma unroll 4
  for (int row = 0; row < last[0] + 3; ++row) {
    const float4 four = *(global const float4*)(in + 8 * min(row, last[0]) + 4 * me);
    sum += four.s1 + four.s2;
  }
  out[me] = sum;
}
