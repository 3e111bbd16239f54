// Floats round to the nearest even half and come back, through private and global memory.
// work-group: 5
// input: f32 [2049, 2051, 65520, -0.333333343, 65504]
// output: f32 [2048, 2052, inf, -0.333251953, 65504]
// output: f16 [2048, 2052, inf, -0.333251953, 65504]
kernel void test(global const float* in, global float* rounded, global ushort* halves) {
  const int me = get_global_id(0);
  ushort bits;
  vstore_half_rte(in[me], 0, (private half*)&bits);
  rounded[me] = vload_half(0, (private half*)&bits);
  vstore_half_rte(in[me], 0, (global half*)(halves + me));
}
