// An aligned local array is written as scalars and read as vectors.
// work-group: 8
// input: f32 0..7
// output: f32 [6, 22, 6, 22, 6, 22, 6, 22]
kernel void test(global const float* in, global float* out) {
  local float shared[8] __attribute__((aligned(128)));
  const int me = get_local_id(0);
  shared[me] = in[me];
  barrier(CLK_LOCAL_MEM_FENCE);
  const float4 four = *(local float4*)(shared + 4 * (me & 1));
  out[me] = four.s0 + four.s1 + four.s2 + four.s3;
}
