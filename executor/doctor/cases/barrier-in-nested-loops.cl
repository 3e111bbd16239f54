// Values rotate through a work-group, in two loops whose lengths are data. One loop does not run at all.
// work-group: 8
// input: i32 [3, 0]
// output: i32 [3, 4, 5, 6, 7, 0, 1, 2]
int from_neighbour(local int* shared, int value) {
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = shared[(get_local_id(0) + 1) % 8];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

kernel void test(global const int* counts, global int* out) {
  local int shared[8];
  int value = get_local_id(0);
  for (int round = 0; round < counts[0]; ++round) {
    for (int step = 0; step < round; ++step) value = from_neighbour(shared, value);
  }
  for (int step = 0; step < counts[1]; ++step) value = from_neighbour(shared, value);
  out[get_local_id(0)] = value;
}
