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
  const isNumber = schema instanceof z.ZodNumber && text.trim() !== '' && Number.isFinite(Number(text));
  return isNumber ? Number(text) : text;
}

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
    return new Option(`${flag} <${placeholder(schema)}>`, help).argParser((text) => fromText(schema, text));
  });
}
