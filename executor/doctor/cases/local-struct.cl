// An array of structs in local memory keeps members of different widths apart.
// work-group: 4
// input: i32 [1, 2, 3, 4]
// output: i32 [4396, 3297, 2198, 1099]
typedef struct {
  char small;
  float real;
  short pair[2];
} item;

void fill(local item* place, int value) {
  place->small = -value;
  place->real = 100 * value;
  place->pair[0] = -1;
  place->pair[1] = 1000 * value;
}

kernel void test(global const int* in, global int* out) {
  local item items[4];
  const int me = get_local_id(0);
  fill(&items[me], in[me]);
  barrier(CLK_LOCAL_MEM_FENCE);
  const item other = items[3 - me];
  out[me] = other.small + (int)other.real + other.pair[1];
}
