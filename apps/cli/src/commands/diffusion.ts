import type { Command } from '../command.js';

export const diffusionCommands: Command[] = [];
