// Each work-group counts into local bins, and adds them to the global ones.
// groups: 4
// work-group: 32
// input: i32 0..127
// output: i32 [43, 43, 42]
kernel void test(global const int* in, volatile global int* out) {
  local int bins[3];
  const int me = get_local_id(0);
  if (me < 3) bins[me] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(bins + in[get_global_id(0)] % 3, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 3) atomic_add(out + me, bins[me]);
}
