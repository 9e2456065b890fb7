import type { DeviceReport } from '@factorlab/tensor/devices';
import { z } from 'zod';
import { defineCommand } from '../shell/command.js';

function describe(report: DeviceReport): string {
  const name = `${report.engine} on ${report.device}`;
  if (!report.works) return `${name}: not available: ${report.problem}.\n  ${report.remedy}`;
  const slow =
    report.beatsCpu === false ? ' It is slower than the CPU, so --device auto passes it over.' : '';
  return `${name}: works (relative error ${report.error.toExponential(0)}).${slow}`;
}

export const doctorCommand = defineCommand({
  name: 'doctor',
  description: 'Check each engine and device, and say how to get those that are missing',
  settings: z.object({}),
  async run() {
    const { resolveDevice, surveyDevices } = await import('@factorlab/tensor/devices');
    const devices = await surveyDevices();
    const auto = await resolveDevice();
    return {
      summary: { devices, auto },
      text: `${devices.map(describe).join('\n')}\n\nBy default, models run with ${auto.engine} on ${auto.device}.`,
    };
  },
});
