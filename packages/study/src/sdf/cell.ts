// One draw of the features. Its weights are many, so they are stored as the base64 of their bytes.
import type { Panel } from '@factorlab/core';
import { sdfDraw, type Draw } from '@factorlab/sdf';
import type { CellFunction } from '../executors/executor.js';

export type DrawSettings = NonNullable<Parameters<typeof sdfDraw>[1]>;
export type StoredDraw = Omit<Draw, 'weights'> & { weights: string[][] };

const encode = (values: Float32Array) => Buffer.from(values.buffer).toString('base64');
const decode = (text: string) => new Float32Array(new Uint8Array(Buffer.from(text, 'base64')).buffer);

export const restore = (draw: StoredDraw): Draw => ({
  ...draw,
  weights: draw.weights.map((held) => held.map(decode)),
});

const cell: CellFunction<Panel, DrawSettings, StoredDraw> = async (panel, settings, { placement, job }) => {
  const draw = await sdfDraw(panel, { ...settings, ...placement, ...job });
  return { ...draw, weights: draw.weights.map((held) => held.map(encode)) };
};

export default cell;
