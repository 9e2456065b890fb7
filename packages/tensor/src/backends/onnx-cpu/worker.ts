// The entry point of a worker thread. It serves one lane for each program, each over its own port.
import { parentPort, type MessagePort } from 'node:worker_threads';
import { openLane, type Plan } from './session.js';

export type Request = 'open' | 'run' | 'close';

parentPort?.on('message', ({ plan, port }: { plan: Plan; port: MessagePort }) => {
  const opening = openLane(plan);
  port.on('message', (request: Request) => {
    opening
      .then((lane) => (request === 'open' ? undefined : lane[request]()))
      .then(
        () => port.postMessage(undefined),
        (error: unknown) => port.postMessage(error),
      );
  });
});
