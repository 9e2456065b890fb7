// The names of columns and the ids of assets, however they are spelt.

export const words = (list: string) => list.split(' ');

/** A column's name without its case, spaces and punctuation. */
export function nameKey(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** The position of the first of `wanted` that is among `names`, however it is spelt, or -1. */
export function findColumn(names: readonly string[], ...wanted: string[]): number {
  let keys: string[] | undefined;
  for (const name of wanted) {
    const column = names.includes(name)
      ? names.indexOf(name)
      : (keys ??= names.map(nameKey)).indexOf(nameKey(name) || '?');
    if (column >= 0) return column;
  }
  return -1;
}

/** An id in one spelling: accents are composed, and `10001.0`, from a program that stored a float, is `10001`. */
export function plainId(text: string): string {
  return text.normalize().replace(/^(\d+)[.,]0+$/, '$1');
}

/** The same for "Tech", "tech" and "Tech.". */
export const foldId = (id: string) => id.normalize('NFKC').toLowerCase().replace(/\.$/, '');
