// Modules, pipelines and constants are made on first use, and live as long as
// both their device and their program.

import { at } from "../errors.js";
import {
  getSource,
  type Kernel,
  type Module,
  type Program,
} from "../program/program.js";

export interface Pipeline {
  pipeline: GPUComputePipeline;
  layout: GPUBindGroupLayout;
}

class DeviceCache<Key extends object, Value> {
  private readonly devices = new WeakMap<GPUDevice, WeakMap<Key, Value>>();

  get(device: GPUDevice, key: Key, create: () => Value): Value {
    const values = this.devices.get(device) ?? new WeakMap<Key, Value>();
    const value = values.get(key) ?? create();
    this.devices.set(device, values.set(key, value));
    return value;
  }
}

const modules = new DeviceCache<Module, GPUShaderModule>();
const pipelines = new DeviceCache<Kernel, Pipeline>();
export const constants = new DeviceCache<Uint8Array, GPUBuffer>();

/** It is explicit, as an inferred one omits the variables that go unused. */
function createLayout(device: GPUDevice, kernel: Kernel): GPUBindGroupLayout {
  const types = kernel.views.map(
    ({ isWritable }): GPUBufferBindingType =>
      isWritable ? "storage" : "read-only-storage",
  );
  if (kernel.scalarBits.length > 0) types.push("uniform");
  return device.createBindGroupLayout({
    label: kernel.name,
    entries: types.map((type, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type },
    })),
  });
}

export function getPipeline(
  device: GPUDevice,
  program: Program,
  kernel: Kernel,
): Pipeline {
  return pipelines.get(device, kernel, () => {
    const source = at(program.modules, kernel.module);
    const module = modules.get(device, source, () =>
      device.createShaderModule({ code: getSource(source) }),
    );
    const layout = createLayout(device, kernel);
    const pipeline = device.createComputePipeline({
      label: kernel.name,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module, entryPoint: kernel.name },
    });
    return { pipeline, layout };
  });
}
