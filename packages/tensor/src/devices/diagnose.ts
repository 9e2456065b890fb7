// What a device that failed is missing, and how to get it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Placement } from '../settings.js';

export interface Diagnosis {
  problem: string;
  remedy: string;
}

/** The second file is how WSL 2 offers NVIDIA's driver. */
export const hasNvidiaDriver = () => ['/dev/nvidiactl', '/usr/lib/wsl/lib/libcuda.so.1'].some(existsSync);

function diagnoseCuda(problem: string): Diagnosis {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    return { problem: 'ONNX Runtime for Node has CUDA only on x64 Linux', remedy: 'Use webgpu instead.' };
  }
  const root = dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  const provider = join(root, 'bin/napi-v6/linux/x64/libonnxruntime_providers_cuda.so');
  const noDriver = hasNvidiaDriver() ? '' : ', and no NVIDIA driver was found';
  if (!existsSync(provider)) {
    const script = `'${join(root, 'script/install.js').replaceAll("'", "'\\''")}'`;
    return {
      problem: `ONNX Runtime's CUDA provider is not installed${noDriver}`,
      remedy: `Add the provider with: node ${script} --onnxruntime-node-install=cuda12`,
    };
  }
  const links = spawnSync('ldd', [provider], { encoding: 'utf8' }).stdout ?? '';
  const missing = links.match(/\S+(?= => not found)/g)?.filter((name) => !name.includes('onnxruntime')) ?? [];
  return missing.length > 0
    ? {
        problem: `the CUDA provider cannot find ${missing.join(', ')}${noDriver}`,
        remedy: 'Install those versions of CUDA and cuDNN, and add their folders to LD_LIBRARY_PATH.',
      }
    : { problem: problem + noDriver, remedy: 'Check that nvidia-smi shows a GPU, and CUDA_VISIBLE_DEVICES.' };
}

export function diagnose({ engine, device }: Placement, failure: string): Diagnosis {
  // Native errors begin with a source position and a C++ signature, and go on for many lines.
  const problem = failure
    .split('\n')[0]
    .replace(/^.*was false\. /, '')
    .replace(/[.\s]+$/, '');
  if (engine === 'tensorflow') {
    const script = `tools/install-tensorflow.sh${device === 'cuda' ? ' --cuda' : ''}`;
    return {
      problem: problem.startsWith('Cannot find module')
        ? '@tensorflow/tfjs-node-gpu is not installed'
        : problem,
      remedy: `In factorlab's folder, run this and set the variables that it prints: bash ${script}`,
    };
  }
  if (device === 'cuda') return diagnoseCuda(problem);
  if (device === 'cpu') return { problem, remedy: 'Install factorlab again.' };
  return { problem, remedy: "Install the GPU's driver. On Linux that is its Vulkan driver, and libvulkan1." };
}
