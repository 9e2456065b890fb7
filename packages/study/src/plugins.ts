// A user's strategy, estimator or denoiser: an object, or the path of a module whose default export is one.
import { readFile } from 'node:fs/promises';
import { parse, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError, suggestName } from '@factorlab/core';
import type { Denoiser } from '@factorlab/diffusion';
import { trainSettings } from '@factorlab/diffusion/settings';
import type { NamedEstimator, NamedStrategy } from '@factorlab/portfolio';
import { hashOf } from './store/hash.js';

/** With a `version`, stored results are reused until it or the code changes. Without one they never are. */
type Versioned = { name: string; version?: string | number };

export interface PluginKinds {
  strategy: NamedStrategy & Versioned;
  estimator: NamedEstimator & Versioned;
  denoiser: Denoiser;
}

/** The method that marks each kind. A strategy's or an estimator's module may export that function alone. */
const METHODS = { strategy: 'weights', estimator: 'estimate', denoiser: 'forward' };

export interface Plugin<Kind extends keyof PluginKinds> {
  kind: Kind;
  value: PluginKinds[Kind];
  name: string;
  /** The module's absolute path, if it came from one. */
  path?: string;
  /** Stands for it among a cell's settings. */
  key: string;
  volatile: boolean;
}

async function importDefault(kind: string, path: string): Promise<{ exported: unknown; source: string }> {
  const source = await readFile(path, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    const known = kind === 'denoiser' ? suggestName(path, trainSettings.shape.denoiser.unwrap().options) : '';
    const problem = `${JSON.stringify(path)} cannot be read (${cause.code})`;
    throw new InputError(`\`${kind}\`: ${problem}.${known || ' Give the path of a JavaScript module.'}`);
  });
  // The query has an edited module loaded afresh.
  const url = `${pathToFileURL(path).href}?${hashOf(source)}`;
  const module = (await import(url).catch((cause: Error) => {
    throw new InputError(`\`${kind}\`: ${JSON.stringify(path)} cannot be loaded: ${cause.message}`, {
      cause,
    });
  })) as { default?: unknown };
  // A module beside a globally installed command cannot import the tensor package, so it may ask to be given it.
  const isFactory = kind === 'denoiser' && typeof module.default === 'function';
  const make = module.default as (tensor: unknown) => unknown;
  return { exported: isFactory ? await make(await import('@factorlab/tensor')) : module.default, source };
}

export async function loadPlugin<Kind extends keyof PluginKinds>(
  kind: Kind,
  given: string | PluginKinds[Kind],
): Promise<Plugin<Kind>> {
  const method = METHODS[kind];
  const path = typeof given === 'string' ? given : undefined;
  const { exported, source } = path ? await importDefault(kind, path) : { exported: given, source: '' };
  const value = (typeof exported === 'function' ? { [method]: exported } : Object(exported)) as Record<
    string,
    unknown
  >;
  const name = value.name ?? (path && parse(path).name);
  if (typeof value[method] !== 'function' || typeof name !== 'string' || name === '') {
    const subject = path ? `The default export of ${JSON.stringify(path)}` : `\`${kind}\``;
    throw new InputError(`${subject} must be an object with a name and a method "${method}".`);
  }
  return {
    kind,
    value: (value.name ? value : { ...value, name }) as unknown as PluginKinds[Kind],
    name,
    path: path && resolve(path),
    key: hashOf(name, value.version, source, String(value[method])),
    volatile: value.version === undefined,
  };
}

/** How `run.json` names it. */
export const recordOf = ({ path, name }: { path?: string; name: string }) => path ?? { name };

/** A user's name, as a part of a file's. */
export const slugOf = (name: string) =>
  [...(name.match(/[\p{L}\p{N}._]+/gu)?.join('-') ?? 'strategy')].slice(0, 40).join('');

/** The user's own denoiser, or nothing if the option names a built-in one. */
export async function loadDenoiser(given?: string | Denoiser): Promise<Plugin<'denoiser'> | undefined> {
  return trainSettings.shape.denoiser.safeParse(given).success ? undefined : loadPlugin('denoiser', given!);
}
