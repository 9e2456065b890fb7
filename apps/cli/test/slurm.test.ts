import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { workspace } from './cli.js';
import { ABLATE, cellStamps, contents, CURVE, gate, SIMULATE, start, until } from './fixtures/runs.js';

const { json, path, read, refusal, run } = workspace();
const launch = (line, out, env?) => start(path(), [...line.split(' '), '--out', out], env);
const states = ({ cells }) => cells.map(({ state }) => state);

function expectSameResults(folder, local) {
  const results = Object.entries(contents(path(folder))).filter(([name]) => !name.startsWith('slurm/'));
  expect(Object.fromEntries(results)).toEqual(contents(path(local)));
}

beforeAll(() => void json(SIMULATE));

test('a Slurm option needs --slurm, and a value that Slurm takes', () => {
  expect(refusal(`${CURVE} --partition gpu`)).toMatch(/--partition .* Add --slurm/);
  expect(refusal(`${CURVE} --slurm --time-limit 2h`)).toMatch(/--time-limit: expected a value such as 90/);
});

test("each option is one argument of sbatch's, and a machine without Slurm says so", async () => {
  mkdirSync(path('bin'));
  const submit = (line, out) =>
    launch(`${CURVE.replace(' --device cpu', '')} --slurm ${line}`, out, { PATH: path('bin') }).ended;
  expect(await submit('--wait', 'no-slurm')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/sbatch is not on the PATH/),
  });
  expect(readdirSync(path('no-slurm'))).toEqual(['run.json']);

  for (const [name, body] of Object.entries({ sbatch: `printf '%s\\n' "$@" >options; echo 7`, squeue: '' })) {
    writeFileSync(path('bin', name), `#!/bin/sh\n${body}\n`);
    chmodSync(path('bin', name), 0o755);
  }
  await submit(
    "--device cuda --partition $(a);'b' --account lab --time-limit 1-12 --memory 8G --cpus 3",
    'gpu',
  );
  expect(read('gpu/slurm/1/options').split('\n')).toEqual(
    expect.arrayContaining([
      '--array=0-2',
      '--gres=gpu:1',
      "--partition=$(a);'b'",
      '--account=lab',
      '--time=1-12',
      '--mem=8G',
      '--cpus-per-task=3',
    ]),
  );
});

describe('on a real Slurm', () => {
  beforeEach(({ skip }) => skip(!process.env.SLURM_CONF, 'SLURM_CONF is not set: .ci/slurm starts a Slurm.'));

  test('a killed task, and no other, is submitted again, and the results are those of a local run', async () => {
    const study = `${ABLATE} --seeds 2`;
    // The test's node has four cores, so two of these tasks run at a time.
    const line = `${study} --slurm --partition main --cpus 2 --memory 1G --time-limit 10 --json`;
    const out = `it's a "run" $(touch oops)`;
    const held = gate(path('gate'), /(k1-seed2|k3-seed1)-\w+\.json$/);
    onTestFinished(held.open);
    const submit = async () => JSON.parse((await launch(line, out, held.env).ended).stdout);

    expect((await submit()).cells).toHaveLength(4);
    await held.reached(2);
    const status = json('slurm status', out);
    expect(states(status)).toEqual(['finished', 'running', 'running', 'pending']);
    const stamps = cellStamps(path(out));
    expect(states(await submit())).toEqual(states(status));
    expect(readdirSync(path(out, 'slurm'))).toEqual(['1']);
    expect(refusal(`${study} --out`, out)).toMatch(/Slurm has 3 of the cells.*Add --slurm/);
    expect(refusal(`${line} --seed 2 --out`, out)).toMatch(/different run/);

    execFileSync('scancel', ['--batch', '--signal=KILL', status.cells[1].job]);
    await until(() =>
      expect(states(json('slurm status', out))).toEqual(['finished', 'failed', 'running', 'finished']),
    );
    expect(run('slurm status', out).stdout).toMatch(
      /k1-seed2 failed. The end of .*1\.log":\n {2}Running diffusion-k1-seed2/,
    );
    expect((await submit()).cells.map(({ batch }) => batch)).toEqual([1, 2, 1, 1]);

    held.open();
    const collected = json(`${study} --slurm --wait --out`, out);
    expect(collected).toEqual(json(`${study} --out local`));
    expectSameResults(out, 'local');
    expect(cellStamps(path(out))).toMatchObject(stamps);
    expect(readdirSync(path(out, 'slurm'))).toEqual(['1', '2']);
    expect(readdirSync(path(out, 'slurm/2'))).toEqual(['0.log', 'batch.json', 'job.sh']);
    expect(refusal('slurm status local')).toMatch(/never submitted/);
  });

  test('a wait fails with the log of a failed cell, and any path stays text', async () => {
    const out = "100%j \\ `touch oops` $HOME '\n#SBATCH --partition=none";
    const held = gate(path('gate'), /draw-2-\w+\.json$/);
    onTestFinished(held.open);
    const { ended } = launch(`${CURVE} --slurm --wait`, out, held.env);
    process.kill((await held.reached())[0], 'SIGKILL');
    expect(await ended).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Running draw-2 on [^]*2 finished, 0 running, 0 pending, 1 failed/),
    });
    expect(json(`${CURVE} --slurm --wait --out`, out)).toEqual(json(`${CURVE} --out local-curve`));
    expectSameResults(out, 'local-curve');
  });

  test('forecast timing gives the results of a local run', () => {
    const random = new Random(1);
    const rows = Array.from({ length: 80 }, (_, t) => [
      `${1930 + t}-12-31`,
      random.normal(),
      random.normal() / 20,
    ]);
    writeFileSync(path('years.csv'), ['date,signal,ret', ...rows].join('\n'));
    const study = 'forecast timing years.csv --features 24 --draws 2 --placebos 5 --device cpu';
    json(`${study} --slurm --wait --out timing`);
    json(`${study} --out local-timing`);
    expect(read('timing/slurm/1/1.log')).toMatch(/Finished/);
    expectSameResults('timing', 'local-timing');
  });

  test("Slurm's own refusal is passed on", () => {
    expect(refusal(`${CURVE} --slurm --partition none`)).toMatch(/invalid partition specified: none/);
  });
});
