import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { processExecutor, runCells, RunFolder } from '@factorlab/study/runs';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { visibleGpus } from '../dist/executors/processes.js';

const dir = mkdtempSync(join(tmpdir(), 'factorlab-'));
const path = (...parts) => join(dir, ...parts);
afterAll(() => rmSync(dir, { recursive: true }));

describe('cells on GPUs', () => {
  afterEach(() => vi.unstubAllEnvs());

  async function placeCells(device) {
    const run = { folder: new RunFolder(path(device)), executor: processExecutor, device, threads: 4 };
    const cells = [1, 2, 3, 4].map((n) => ({ label: `cell-${n}`, settings: n }));
    const module = new URL('./fixtures/where.js', import.meta.url);
    return (await runCells(run, { module, method: 1, data: null, dataHash: '', cells })).map(
      ({ result }) => result,
    );
  }

  test('get one process for each visible GPU, and share the cores', async () => {
    vi.stubEnv('CUDA_VISIBLE_DEVICES', '2,GPU-5e');
    const places = await placeCells('cuda');
    expect(places.slice(0, 2).map(({ gpu }) => gpu)).toEqual(['2', 'GPU-5e']);
    expect(new Set(places.map(({ pid }) => pid)).size).toBe(2);
    expect(new Set(places.map(({ pid, gpu }) => `${pid} ${gpu}`)).size).toBe(2);
    for (const place of places) expect(place).toMatchObject({ device: 'cuda', threads: 2 });
    expect(new Set((await placeCells('cpu')).map(({ pid }) => pid)).size).toBe(4);
  });

  test('see those that CUDA_VISIBLE_DEVICES lists, or else all that nvidia-smi does', () => {
    writeFileSync(path('nvidia-smi'), '#!/bin/sh\necho GPU-a1; echo GPU-b2\n');
    chmodSync(path('nvidia-smi'), 0o755);
    vi.stubEnv('PATH', path());
    const seen = (list) => (vi.stubEnv('CUDA_VISIBLE_DEVICES', list), visibleGpus());
    expect(seen(undefined)).toEqual(['GPU-a1', 'GPU-b2']);
    expect(seen('')).toEqual([]);
    expect(seen('3, 1,-1,0')).toEqual(['3', '1']);
    rmSync(path('nvidia-smi'));
    expect(seen(undefined)).toEqual([]);
  });
});
