// The entry point of a worker thread. It serves one session for each program, each over its own port.
import { parentPort, type MessagePort } from 'node:worker_threads';
import { openSession, type SessionPlan } from './session.js';

export type Request = 'open' | 'run' | 'close';

parentPort?.on('message', ({ plan, port }: { plan: SessionPlan; port: MessagePort }) => {
  const opening = openSession(plan);
  port.on('message', (request: Request) => {
    opening
      .then((session) => (request === 'open' ? undefined : session[request]()))
      .then(
        () => port.postMessage(undefined),
        (error: unknown) => port.postMessage(error),
      );
  });
});
