import type { Command } from '../command.js';

export const sdfCommands: Command[] = [];
