// Compiles an exact sum, and runs it on the device that is named.

#include "tile-c/Compiler.h"

#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "func.func @total(%x: tensor<?xf32>) -> tensor<f32> {\n"
    "  %s = tile.reduce sum %x exact : tensor<?xf32> -> tensor<f32>\n"
    "  return %s : tensor<f32>\n"
    "}";

static void check(TileError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", tileErrorGetMessage(error));
  tileErrorDestroy(error);
  exit(1);
}

int main(int argc, char **argv) {
  TileDevice *device;
  TileCompiler *compiler;
  TileProgram *program;
  TileExecutable *executable;
  check(tileDeviceOpen(argc > 1 ? argv[1] : "cpu", &device));
  check(tileCompilerCreate(NULL, &compiler));
  TileCompileOptions options = {.device = device};
  check(tileCompilerCompile(compiler, source, sizeof source - 1, &options,
                            &program));
  check(tileExecutableLoad(device, program, &executable));

  float data[] = {1e30f, 42, -1e30f}, total;
  TileBuffer *input, *output;
  check(tileBufferAllocate(device, sizeof data, &input));
  check(tileBufferAllocate(device, sizeof total, &output));
  check(tileBufferWrite(device, input, 0, data, sizeof data));
  TileArgument arguments[] = {
      {TileF32, input, .rank = 1, .sizes = {3}, .strides = {1}},
      {TileF32, output, .rank = 0}};
  TileLaunch *launch;
  check(tileLaunchRecord(executable, "total", arguments, 2, NULL, &launch));
  check(tileLaunchSubmit(device, launch, NULL));
  check(tileBufferRead(device, output, 0, &total, sizeof total));
  printf("%g\n", total);

  tileLaunchDestroy(launch);
  tileBufferDestroy(input);
  tileBufferDestroy(output);
  tileExecutableDestroy(executable);
  tileProgramDestroy(program);
  tileCompilerDestroy(compiler);
  tileDeviceDestroy(device);
}
