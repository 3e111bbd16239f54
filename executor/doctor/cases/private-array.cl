// A private array is indexed by data, through a helper, and is each work-item's own across a barrier.
// work-group: 4
// input: i32 [3, 0, 7, 5]
// output: i32 [1003, 1010, 1027, 1035]
void raise_one(int* items, int at) { items[at] += 1000; }

kernel void test(global const int* in, global int* out) {
  const int me = get_local_id(0);
  int items[8];
  for (int i = 0; i < 8; ++i) items[i] = 10 * me + i;
  raise_one(items, in[me]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = items[in[me]];
}
