// Nested, padded structs in constant memory are read by index, by pointer and by copy.
// work-group: 3
// input: i32 [2, 0, 1]
// output: f32 [3633.5, 1211.5, 2422.5]
typedef struct {
  char tag;
  float2 point;
} corner;

typedef struct {
  short counts[3];
  corner last;
} shape;

constant shape shapes[3] = {{{0, 0, 1000}, {1, (float2)(10.5f, 200.0f)}},
                            {{0, 0, 2000}, {2, (float2)(20.5f, 400.0f)}},
                            {{0, 0, 3000}, {3, (float2)(30.5f, 600.0f)}}};

float sum_of(constant corner* one) { return one->point.x + one->point.y; }

kernel void test(global const int* in, global float* out) {
  const int at = in[get_global_id(0)];
  const shape copy = shapes[at];
  out[get_global_id(0)] = copy.counts[2] + copy.last.tag + sum_of(&shapes[at].last);
}
