import type { Command } from '../command.js';

export const dataCommands: Command[] = [];
