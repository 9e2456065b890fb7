import type { Command } from '../command.js';

export const portfolioCommands: Command[] = [];
