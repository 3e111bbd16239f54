// Work-items have the right numbers in three dimensions, under a required size of work-group.
// groups: 1 2 1
// work-group: 2 1 3
// output: i32 [1000, 1001, 1010, 1011, 1100, 1101, 1110, 1111, 1200, 1201, 1210, 1211]
kernel __attribute__((reqd_work_group_size(2, 1, 3))) void test(global int* restrict out) {
  const int at = (get_global_id(2) * 2 + get_global_id(1)) * 2 + get_global_id(0);
  out[at] = 1000 + 100 * get_local_id(2) + 10 * get_group_id(1) + get_local_id(0);
}
