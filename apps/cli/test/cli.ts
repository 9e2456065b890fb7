import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect } from 'vitest';

export const bin = fileURLToPath(new URL('../bin/factorlab.js', import.meta.url));

/** A scratch folder, removed after the file's tests, and ways to run the built CLI in it. */
export function workspace() {
  const dir = mkdtempSync(join(tmpdir(), 'factorlab-'));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));

  const path = (...parts) => join(dir, ...parts);
  const read = (...parts) => readFileSync(path(...parts), 'utf8');
  /** Takes a line of words, then any arguments that hold spaces. */
  const run = (line, ...more) =>
    spawnSync(process.execPath, [bin, ...line.split(' '), ...more], { cwd: dir, encoding: 'utf8' });
  return {
    path,
    read,
    run,
    /** The rows of a CSV file that holds no quoted cells, header first. */
    rows: (...parts) =>
      read(...parts)
        .trimEnd()
        .split('\n')
        .map((line) => line.split(',')),
    /** The summary of a command that must succeed. */
    json(line, ...more) {
      const { status, stdout, stderr } = run(line, ...more, '--json');
      expect(status, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    /** The message of a command that must be refused as wrong input. */
    refusal(line, ...more) {
      const { status, stdout, stderr } = run(line, ...more);
      expect(status, stderr).toBe(2);
      expect(stdout).toBe('');
      expect(stderr).not.toMatch(/^\s+at /m);
      return stderr;
    },
  };
}
