// A barrier makes stores to global memory visible within the work-group.
// work-group: 4
// output: i32 [1, 2, 3, 4]
// output: i32 [4, 3, 2, 1]
kernel void test(global int* first, global int* second) {
  const int me = get_local_id(0);
  first[me] = me + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  second[me] = first[3 - me];
}
