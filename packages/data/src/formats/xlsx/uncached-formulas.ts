// Formulas that a script wrote and no spreadsheet has calculated. The workbook reader takes them for missing or 0.

/** The XML of a workbook's part, or '' if there is none. */
export type Parts = (name: string) => Promise<string>;

/** A cell's attributes, and what follows its formula. */
const FORMULA = /<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:\/>|>[^<]*<[^>]*>)(.*?)<\/(?:\w+:)?c>/gs;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

const attribute = (tag: string, name: string) =>
  new RegExp(`\\b${name}="([^"]*)"`)
    .exec(tag)?.[1]
    .replace(/&(\w+);/g, (_, entity: string) => ENTITIES[entity]);

const tagWith = (xml: string, tag: string, name: string, value?: string) =>
  xml
    .match(new RegExp(`<(\\w+:)?${tag}\\s("[^"]*"|[^">])*>`, 'g'))
    ?.find((found) => attribute(found, name) === value) ?? '';

/** The address of a sheet's first such cell, if it has one. */
export async function uncalculatedCell(part: Parts, sheet: string): Promise<string | undefined> {
  const book = await part('xl/workbook.xml');
  const id = attribute(tagWith(book, 'sheet', 'name', sheet), 'id');
  const target =
    attribute(tagWith(await part('xl/_rels/workbook.xml.rels'), 'Relationship', 'Id', id), 'Target') ?? '';
  const cells = await part(target.startsWith('/') ? target.slice(1) : `xl/${target}`);
  // XlsxWriter stores 0 for each formula, and asks for the real values to be worked out on opening.
  const zeroIsNone = /^(1|true)$/.test(attribute(book, 'fullCalcOnLoad') ?? '');
  for (const [, cell, rest] of cells.matchAll(FORMULA)) {
    const value = rest.replace(/<[^>]*>/g, '').trim();
    const isEmptyText = attribute(cell, 't') === 'str' && /<(\w+:)?v\b/.test(rest);
    if (value === '' ? !isEmptyText : value === '0' && zeroIsNone) return attribute(cell, 'r') ?? '?';
  }
  return undefined;
}
