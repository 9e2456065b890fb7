import { refuseUnused, type Unused } from '@factorlab/study/settings';
import type { Call } from './command.js';

/** Refuses any of the `unused` settings that the user has moved from its default. */
export const refuseUnusedFlags = ({ command, typed }: Call<object>, unused: Unused) =>
  refuseUnused(command.settings, typed, unused);
