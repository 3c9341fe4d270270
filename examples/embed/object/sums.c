// Calls a function that was compiled ahead, on the device that is named.

#include "rows.h"

#include <stdio.h>

int main(int argc, char **argv) {
  float data[2][3] = {{1, 2, 3}, {4, 5, 6}}, sums[2];
  int64_t shape[] = {2, 3};
  DLDevice host = {kDLCPU, 0};
  DLDataType f32 = {kDLFloat, 32, 1};
  DLTensor input = {data, host, 2, f32, shape, NULL, 0};
  DLTensor output = {sums, host, 1, f32, shape, NULL, 0};

  TileDevice *device = NULL;
  TileError *error = tileDeviceOpen(argc > 1 ? argv[1] : "cpu", &device);
  if (!error)
    error = rows(device, &input, &output);
  tileDeviceDestroy(device);
  if (error) {
    fprintf(stderr, "%s\n", tileErrorGetMessage(error));
    tileErrorDestroy(error);
    return 1;
  }
  printf("%g %g\n", sums[0], sums[1]);
}
