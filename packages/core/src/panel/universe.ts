import { InputError } from '../errors.js';
import { checkPanel } from './check.js';
import { selectRows, type Panel, type CrossSection } from './panel.js';

/** A section's rows from the largest asset to the smallest. Unknown sizes come last, and ties go by id. */
export function rowsBySize({ members, size }: CrossSection): number[] {
  const rows = Array.from(members.keys());
  if (!size) return rows;
  const known = size.map((value) => (Number.isNaN(value) ? -Number.MAX_VALUE : value));
  return rows.sort((a, b) => known[b] - known[a] || a - b);
}

/** Keeps the `count` largest assets on each date, by their size on that date. Later returns play no part. */
export function largestAssets(panel: Panel, count: number): Panel {
  checkPanel(panel);
  const sections = panel.sections.map((section, t) => {
    if (section.members.length <= count) return section;
    if (!section.size || section.size.every(Number.isNaN)) {
      throw new InputError(
        `There are ${section.members.length} assets on ${panel.dates[t]} and no sizes by which to pick the largest ${count}. ` +
          `Set \`size\` to a column of market values, or raise \`assets\` to take them all.`,
      );
    }
    const largest = rowsBySize(section).slice(0, count);
    return selectRows(
      section,
      largest.sort((a, b) => a - b),
    );
  });
  return { ...panel, sections };
}
