import type { Command } from '../command.js';

export const forecastCommands: Command[] = [];
