// Each work-group takes one side of a branch. Both sides have barriers, and end in a store by some work-items.
// avoided: RISE keeps barriers out of branches on a CPU.
// groups: 2
// work-group: 4
// input: i32 [1, 2, 3, 4, 5, 6, 7, 8]
// output: i32 [0, 0, 2, 1, 0, 70, 0, 0]
kernel void test(global const int* in, global int* out) {
  local int shared[4];
  const int me = get_local_id(0);
  const int at = get_global_id(0);
  if (get_group_id(0) == 0) {
    shared[me] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me >= 2) out[at] = shared[3 - me];
  } else {
    shared[me] = 10 * in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 1) out[at] = shared[3 - me];
  }
}
