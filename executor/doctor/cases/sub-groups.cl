// The sums of all sub-groups add up to the sum of the work-group, whatever their size.
// needs: sub-groups
// work-group: 64
// input: i32 0..63
// output: i32 [2016]
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

kernel void test(global const int* in, volatile global int* out) {
  const int sum = sub_group_reduce_add(in[get_global_id(0)]);
  if (get_sub_group_local_id() == 0) atomic_add(out, sum);
}
