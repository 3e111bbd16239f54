// A local scalar whose address goes to a helper is one variable for each work-group.
// groups: 2
// work-group: 4
// input: i32 [5, 9]
// output: i32 [6, 7, 8, 9, 10, 11, 12, 13]
void set(local int* place, int value) { *place = value + 1; }

kernel void test(global const int* in, global int* out) {
  local int shared;
  if (get_local_id(0) == 3) set(&shared, in[get_group_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = shared + get_local_id(0);
}
