// Helpers write and read local memory through a pointer that they are given.
// work-group: 8
// input: i32 [1, 2, 3, 4, 5, 6, 7, 8]
// output: i32 [80, 70, 60, 50, 40, 30, 20, 10]
__attribute__((noinline)) void put(local int* shared, int at, int value) { shared[at] = 10 * value; }

__attribute__((noinline)) int get(local const int* shared, int at) { return shared[at]; }

kernel void test(global const int* in, global int* out) {
  local int shared[8];
  const int me = get_local_id(0);
  put(shared, me, in[me]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[me] = get(shared, 7 - me);
}
