// Every kind of report, in a real browser, on a desktop and on a phone.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Random } from '@factorlab/core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { commandsOf, topics } from '../dist/commands/index.js';
import { workspace } from './cli.js';

const { path, run, json } = workspace();
const MODEL = '--factors 1,3 --steps 20 --width 8 --depth 1 --test-months 6 --sampling-steps 2 --threads 1';
const MARKET = '--assets 12 --months 48 --characteristics 10';
const RUNS = {
  demo: `${MARKET} ${MODEL}`,
  ablate: `market.csv ${MODEL}`,
  'portfolio backtest': 'wide.csv --window 24 --min-weight -0.2 --threads 1',
  'sdf curve': 'market.csv --window 12 --complexity 0.5,2,10 --draws 2 --ridge 0.1 --threads 1',
  'sdf fit': 'factors/factors.csv --window 12',
  'forecast timing': 'months.csv --features 24 --draws 2 --placebos 5 --threads 1',
  'forecast weak-signals': 'months.csv --simulated-rows 30 --simulated-predictors 10 --simulations 2',
  'forecast book': 'book.csv --horizon 1',
  'forecast price': 'bars.csv',
  'forecast fair-value': 'bars.csv --steps 20 --threads 1',
};

function writeInputs() {
  const random = new Random(1);
  const write = (name, head, length, row) =>
    writeFileSync(path(name), [head, ...Array.from({ length }, (_, t) => row(t).join(','))].join('\n'));
  let price = 100;
  const move = () => (price *= 1 + 0.001 * random.normal());
  const month = (t) => new Date(Date.UTC(2000, t + 1, 0)).toISOString().slice(0, 10);
  write('months.csv', 'date,signal,ret', 140, (t) => [month(t), random.normal(), 0.04 * random.normal()]);
  const names = ['A long name that no axis has room for in full', 'WWW', '<b>x</b>'];
  write('wide.csv', `date,${names}`, 48, (t) => [month(t), ...random.normals(3).map((z) => 0.04 * z)]);
  write('bars.csv', 'timestamp,close', 2000, (t) => [1.7e9 + 60 * t, move()]);
  write('book.csv', 'timestamp,bid_price,bid_size,ask_price,ask_size', 400, (t) => [
    ...[1.7e9 + t, move() - 0.01, random.uniform()],
    ...[price + 0.01, random.uniform()],
  ]);
  json(`data simulate ${MARKET} --out market.csv`);
  json('sdf factors market.csv --window 12 --features 30 --threads 1 --out factors');
}

/** Runs in the page, and lists what a reader would find wrong. */
function faults() {
  const found = [];
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) found.push('The page scrolls sideways');
  found.push(...(document.body.textContent.match(/NaN|undefined|Infinity|\[object/g) ?? []));
  for (const figure of document.querySelectorAll('figure')) {
    const say = (fault) => found.push(`${figure.querySelector('b').textContent}: ${fault}`);
    const svg = figure.querySelector('svg');
    const frame = svg.getBoundingClientRect();
    if (!svg.querySelector('.role-mark > *')) say('nothing is drawn');
    const labels = [...svg.querySelectorAll('text')]
      .filter((text) => text.textContent && text.getAttribute('opacity') !== '0')
      .map((text) => ({
        text: text.textContent,
        box: text.getBoundingClientRect(),
        style: getComputedStyle(text),
      }));
    const scale = frame.width / svg.viewBox.baseVal.width;
    labels.forEach(({ text, box, style }, i) => {
      if (parseFloat(style.fontSize) * scale < 9) say(`"${text}" is too small`);
      if (/^(?!A long).*…$/.test(text)) say(`"${text}" is cut short`);
      if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1)
        say(`"${text}" is clipped`);
      for (const { text: other, box: near } of labels.slice(0, i)) {
        const across = Math.min(box.right, near.right) - Math.max(box.left, near.left);
        const down = Math.min(box.bottom, near.bottom) - Math.max(box.top, near.top);
        if (across > 0 && down > 3) say(`"${text}" overlaps "${other}"`);
      }
    });
  }
  return found;
}

test('every command with a report is tried', async () => {
  const commands = (await Promise.all(Object.keys(topics).map(commandsOf))).flat();
  expect(commands.filter(({ report }) => report).map(({ name }) => name)).toEqual(Object.keys(RUNS));
});

const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);
const skip = !executablePath && !process.env.FACTORLAB_REQUIRE_BROWSER;
if (skip) console.warn('The reports are not opened in a browser: chromium is not on the PATH.');

describe.skipIf(skip)('in Chromium', () => {
  let browser;
  beforeAll(async () => {
    expect(executablePath, 'chromium is not on the PATH').toBeDefined();
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    writeInputs();
  });
  afterAll(() => browser?.close());

  test.for(Object.entries(RUNS))('%s', async ([command, flags]) => {
    const out = command.replace(' ', '-');
    const { status, stderr } = run(`${command} ${flags} --out ${out}`);
    expect(status, stderr).toBe(0);
    expect(stderr, "Vega's warnings").not.toContain('WARN');
    const url = pathToFileURL(path(out, 'report.html')).href;
    const figures = readdirSync(path(out, 'figures')).filter((name) => name.endsWith('.svg'));
    for (const width of [1280, 375]) {
      const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
      const events = [];
      page.on('console', (message) => events.push(message.text()));
      page.on('pageerror', (error) => events.push(error.message));
      page.on('request', (request) => events.push(request.url()));
      await page.goto(url);
      expect.soft(await page.evaluate(faults), `At ${width} pixels`).toEqual([]);
      expect(await page.locator('figure').count()).toBe(figures.length);
      expect(events).toEqual([url]);
      await page.close();
    }
  });
});
