// A report as one self-contained page. All text goes through `escape`, so users' names stay text.
import type { RunFolder } from '@factorlab/study/runs';
import { renderFigure, type Figure } from './figure.js';
import type { TextTable } from './table.js';

export interface Page {
  title: string;
  /** The findings, a paragraph each. */
  lead: string[];
  sections: { heading: string; text?: string[]; tables?: TextTable[]; figures?: Figure[] }[];
}

const STYLE = `
body { font: 16px/1.5 system-ui, sans-serif; overflow-wrap: break-word; color: #1c2430; background: #fff; max-width: 1180px; margin: 0 auto; padding: 16px 16px 60px }
h1 { font-size: 1.8em; line-height: 1.2 }
h2 { font-size: 1.25em; margin-top: 2em; padding-top: .8em; border-top: 1px solid #dde2e8 }
p { max-width: 80ch }
/* A shadow at the edge shows that there is more to scroll to. The white patch scrolls in to cover it. */
.table { overflow-x: auto; margin: 1em 0 1.5em; background: linear-gradient(#fff, #fff) right / 16px 100% no-repeat local,
  linear-gradient(to left, #0004, #0000) right / 14px 100% no-repeat }
table { border-collapse: collapse; font-size: .9em; font-variant-numeric: tabular-nums }
th, td { padding: 5px 12px; text-align: right; white-space: nowrap; border-bottom: 1px solid #e6eaee }
th { border-bottom-color: #8793a1 }
th:first-child, td:first-child { text-align: left; padding-left: 0; position: sticky; left: 0; background: #fff }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); gap: 24px 32px }
figure { margin: 0 }
figure svg { display: block; width: 100%; max-width: 500px; height: auto }
.mark-rect { shape-rendering: crispEdges }
figcaption { font-size: .875em; color: #55606e; margin-bottom: 6px }
figcaption b { display: block; font-size: 1.1em; color: #1c2430 }
@media (max-width: 600px) {
  table { font-size: .8em }
  th, td { padding: 5px 7px }
  th { white-space: normal }
  th:first-child, td:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 8em }
}`;

const escape = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
const element = (tag: string, text: string) => `<${tag}>${escape(text)}</${tag}>`;
const paragraphs = (texts: string[] = []) => texts.map((text) => element('p', text)).join('\n');

function tableHtml({ head, rows }: TextTable): string {
  const row = (tag: string, cells: string[]) =>
    `<tr>${cells.map((cell) => element(tag, cell)).join('')}</tr>`;
  const body = rows.map((cells) => row('td', cells)).join('\n');
  return `<div class="table"><table><thead>${row('th', head)}</thead><tbody>${body}</tbody></table></div>`;
}

async function writeFigure(folder: RunFolder, figure: Figure): Promise<string> {
  const svg = await renderFigure(figure);
  const head = [...new Set(figure.data.flatMap(Object.keys))];
  const rows = figure.data.map((row) => head.map((column) => row[column]));
  await folder.write(`figures/${figure.id}.svg`, svg);
  await folder.writeCsv(`figures/${figure.id}.csv`, head, rows);
  return `<figure><figcaption>${element('b', figure.title)}${escape(figure.caption ?? '')}</figcaption>${svg}</figure>`;
}

/** Writes `report.html`, and each figure with its data under `figures/`. Returns the page's path. */
export async function writeReport(folder: RunFolder, { title, lead, sections }: Page): Promise<string> {
  const html = [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    `${element('title', title)}<style>${STYLE}</style></head><body>`,
    element('h1', title),
    paragraphs(lead),
  ];
  for (const { heading, text, tables = [], figures = [] } of sections) {
    html.push(element('h2', heading), paragraphs(text), ...tables.map(tableHtml), '<div class="figures">');
    for (const figure of figures) html.push(await writeFigure(folder, figure));
    html.push('</div>');
  }
  await folder.write('report.html', `${html.join('\n')}</body></html>\n`);
  return folder.file('report.html');
}
