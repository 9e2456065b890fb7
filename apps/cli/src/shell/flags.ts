// Flags and their help, made from a command's settings.
import { Option } from 'commander';
import { z } from 'zod';

export const flagOf = (setting: string) =>
  `--${setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** A field, and each schema that it wraps. */
function layersOf(schema: z.ZodType): z.ZodType[] {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  return wraps ? [schema, ...layersOf(schema.unwrap() as z.ZodType)] : [schema];
}

/** Text that is not a number stays text, so that the schema's error can show what was typed. */
function fromText(schema: z.core.$ZodType, text: string): unknown {
  if (schema instanceof z.ZodArray)
    return text.split(',').map((item) => fromText(schema.element, item.trim()));
  if (!(schema instanceof z.ZodNumber) || text.trim() === '') return text;
  const [, percent] = /^\s*([-+]?[\d.]+)\s*%\s*$/.exec(text) ?? [];
  // Moving the exponent is exact, where dividing by 100 is not.
  const value = Number(percent ? `${percent}e${schema.meta()?.unit === 'basis points' ? 2 : -2}` : text);
  return Number.isFinite(value) ? value : text;
}

/** A config file's value, in which a number may be written as a percentage. */
export function fromConfig(field: z.ZodType, value: unknown): unknown {
  return typeof value === 'string' && value.endsWith('%') ? fromText(layersOf(field).at(-1)!, value) : value;
}

/** Whether a flag may be given several times. Its values are paths, which may hold commas. */
export const isRepeatable = (field?: z.ZodType) =>
  field !== undefined && layersOf(field).at(-1) instanceof z.ZodUnion;

function placeholder(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodArray) return schema.element instanceof z.ZodNumber ? 'n,...' : 'a,b,...';
  return schema instanceof z.ZodNumber ? 'n' : schema instanceof z.ZodEnum ? 'choice' : 'text';
}

/** No flag has a default of its own: one that is left out leaves room for a config file, then a preset. */
export function optionsOf(settings: z.ZodObject): Option[] {
  return Object.entries<z.ZodType>(settings.shape).flatMap(([name, field]) => {
    const layers = layersOf(field);
    const schema = layers[layers.length - 1];
    const item = schema instanceof z.ZodArray ? schema.element : schema;
    const fallback = field.safeParse(undefined).data as string | number | boolean | string[] | undefined;
    const help = [
      layers.find((layer) => layer.description)?.description,
      item instanceof z.ZodEnum && `[${item.options.join(', ')}]`,
      fallback !== undefined && `(default: ${String(fallback) || 'none'})`,
    ]
      .filter(Boolean)
      .join(' ');
    const flag = flagOf(name);
    if (schema instanceof z.ZodBoolean) {
      const negation = new Option(`--no-${flag.slice(2)}`, `The opposite of ${flag}`);
      return [new Option(flag, help), negation.hideHelp(fallback !== true)];
    }
    const option = new Option(`${flag} <${placeholder(schema)}>`, help).hideHelp(
      field.meta()?.unlisted === true,
    );
    return isRepeatable(field)
      ? option.argParser<string | string[]>((text, earlier) => (earlier ? [earlier, text].flat() : text))
      : option.argParser((text) => fromText(schema, text));
  });
}
