// A tree of sums has a barrier in a loop, with a guard that fewer work-items pass each time.
// groups: 2
// work-group: 64
// input: i32 0..127
// output: i32 [2016, 6112]
kernel void test(global const int* in, global int* out) {
  local int sums[64];
  const int me = get_local_id(0);
  sums[me] = in[get_global_id(0)];
  for (int width = get_local_size(0) / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < width) sums[me] += sums[me + width];
  }
  if (me == 0) out[get_group_id(0)] = sums[0];
}
