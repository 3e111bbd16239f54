// A struct holds a pointer into each address space, and is passed by pointer and by value.
// work-group: 4
// input: i32 [1, 2, 3, 4]
// output: i32 [140, 230, 320, 410]
constant int hundreds[4] = {100, 200, 300, 400};

typedef struct {
  global const int* in;
  constant int* table;
  local int* shared;
  int* own;
} places;

void share(const places* all, int at) { all->shared[at] = 10 * all->in[at]; }

void collect(places all, int at) { *all.own = all.table[at] + all.shared[3 - at]; }

kernel void test(global const int* in, global int* out) {
  local int shared[4];
  const int me = get_local_id(0);
  int result = 0;
  const places all = {in, hundreds, shared, &result};
  share(&all, me);
  barrier(CLK_LOCAL_MEM_FENCE);
  collect(all, me);
  out[me] = result;
}
