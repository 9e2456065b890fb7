import { pickSettings } from '@factorlab/core';
import { readLimits } from '@factorlab/data';
import { limitFiles, readLimitsSettings } from '@factorlab/data/settings';
import type { BacktestFlags, OptimizeFlags } from './settings.js';

/** Reads the files of bounds, groups and holdings that the flags name. */
export const readLimitsOf = (settings: BacktestFlags | OptimizeFlags) =>
  readLimits(pickSettings(limitFiles, settings), pickSettings(readLimitsSettings, settings));
