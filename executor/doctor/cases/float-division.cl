// Division and square root are correctly rounded when that is asked for.
// needs: exact-division
// work-group: 4
// input: f32 [3, 7, 41, 1e10]
// output: f32 [3.33333325, 1.42857146, 0.243902445, 9.99999972e-10]
// output: f32 [1.73205078, 2.64575124, 6.40312433, 100000]
kernel void test(global const float* in, global float* quotients, global float* roots) {
  const int me = get_global_id(0);
  quotients[me] = 10.0f / in[me];
  roots[me] = sqrt(in[me]);
}
